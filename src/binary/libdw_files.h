#pragma once

#include "binary/die.h"
#include "binary/elf_file.h"

// libdw opens the files that DWARF names by itself, whatever they are. These say whether it would
// come upon nothing but regular files, and warn if not. `file` is the one that it was given.
namespace perflet::binary {

// The file that dwz has moved a part of `dwarf` to.
bool may_open_shared_file(Dwarf* dwarf, const ElfFile& file);

// The .dwo file that a skeleton stands for.
bool may_open_split_file(const Die& skeleton, const ElfFile& file);

// A file that libdw has opened has no reason to name another.
bool names_shared_file(Dwarf* dwarf);

}  // namespace perflet::binary
