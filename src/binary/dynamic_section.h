#pragma once

#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace perflet::binary {

// What a program or library tells the dynamic linker about finding libraries.
struct DynamicSection {
  // Empty unless the file is 64-bit and linked dynamically. Throws if it is damaged.
  static DynamicSection of(const ElfFile& file);

  std::string soname;
  std::vector<std::string> needed;

  // Lists of folders, with colons between.
  std::string rpath;
  std::string runpath;
};

}  // namespace perflet::binary
