#pragma once

#include "binary/elf_file.h"

namespace perflet::binary {

// Whether the instruction that ends at `offset` of a mapped file may be a call. False for
// architectures whose calls are not known.
bool follows_a_call(const ElfFile& file, u64 offset);

}  // namespace perflet::binary
