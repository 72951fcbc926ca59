#pragma once

#include <optional>
#include <string>

#include "binary/elf_file.h"

namespace perflet::binary {

// The separate debug information of `elf`, which is at `path`, by its build id or its debug link.
// It is never that of another build.
std::optional<ElfFile> find_debug_file(const ElfFile& elf, const std::string& path);

}  // namespace perflet::binary
