#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "binary/elf_file.h"
#include "scriptlet/libbpf.h"

// Reading and adding the sections of a BPF object.
namespace perflet::scriptlet {

// Null if `section` is not valid BTF.
Btf parse_types(Bytes section);

struct Relocation {
  Elf64_Rel entry;
  const binary::Symbol* target;
};

// Throws if one of `table`'s entries names none of `symbols`.
std::vector<Relocation> relocations_in(Bytes table, std::span<const binary::Symbol> symbols);
Error stray_relocation();

// These change `image` only at its end and in its header, so offsets into it hold. `sections` is
// its table as ElfFile gives it, without the null one, and takes effect when it is written.
void add_section(std::string& image, std::vector<binary::Section>& sections, std::string_view name,
                 std::string_view content);
void write_section_table(std::string& image, std::span<const binary::Section> sections);

}  // namespace perflet::scriptlet
