#pragma once

#include <memory>
#include <optional>

#include "binary/elf_file.h"

namespace perflet::binary {

// Bytes that are either a view into a file or were unpacked from it.
struct Unpacked {
  static Unpacked copy_of(Bytes bytes);

  std::unique_ptr<std::byte[]> storage;
  Bytes bytes;
};

// These throw if the data is damaged.

// A section of a mapped file, by a name such as ".debug_info". Empty if there is none.
Unpacked unpack_section(const ElfFile& file, std::string_view name);

// The content of a .xz, .zst or .gz file. Anything else is returned as it is.
Unpacked unpack_file(Bytes file);

}  // namespace perflet::binary
