#pragma once

#include <span>
#include <vector>

#include "binary/die.h"
#include "binary/elf_file.h"
#include "binary/function_name.h"

namespace perflet::binary {

// Of `units`, which are in the order of the file, the indices of those that may hold or refer to
// an entry with the clue in its name.
//
// Walking 100 MB of DWARF takes most of a second. This looks for the name in the table of strings,
// and then for the bytes of its offset, at the speed of memory.
std::vector<size_t> units_that_may_have(const FunctionPattern::Clue& clue, const ElfFile& file,
                                        std::span<const Die> units);

}  // namespace perflet::binary
