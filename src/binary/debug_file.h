#pragma once

#include <optional>
#include <string>

#include "binary/elf_file.h"

namespace perflet::binary {

struct DebugFile {
  ElfFile elf;
  std::string path;
};

// The separate debug information of `elf`, which is at `path`, by its build id or its debug link.
// It is never that of another build. `root` is the folder that stands for "/" in `path`, if that is
// not a process's own.
std::optional<DebugFile> find_debug_file(const ElfFile& elf, const std::string& path,
                                         const std::string& root = "");

// Where distributions install the debug file that has this build id.
std::string debug_path_of(Bytes id);

}  // namespace perflet::binary
