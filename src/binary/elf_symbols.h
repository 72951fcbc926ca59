#pragma once

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

namespace perflet::binary {

// Not 0, which in DWARF marks code that is not there.
constexpr u64 unlinked_code_start = u64{1} << 30;

// Where each section is once the file is loaded, by its index. In a file that has not been linked,
// this is as the kernel lays out a module's lasting code, from
// `unlinked_code_start`; other sections have no place.
std::vector<std::optional<u64>> section_addresses(const ElfFile& file);

// Adds the functions, variables and labels in the section `name` of a mapped file, and says whether
// there is such a section.
bool add_elf_symbols(SymbolTable& table, const ElfFile& file, std::string_view name);

}  // namespace perflet::binary
