#pragma once

#include "binary/elf_file.h"

// The parts of an object that are for the uBPF machine, and not for the kernel.
namespace perflet::scriptlet {

constexpr std::string_view ubpf_section_prefix = "UBPF;";
constexpr std::string_view ubpf_function_prefix = "ubpf_";

inline bool holds_code(const binary::Section& section) {
  return section.header.sh_type == SHT_PROGBITS && (section.header.sh_flags & SHF_EXECINSTR) != 0;
}

inline bool holds_ubpf_hooks(const binary::Section& section) {
  return holds_code(section) && section.name.starts_with(ubpf_section_prefix);
}

inline bool is_ubpf_function(const binary::Symbol& symbol) {
  return symbol.entry.st_shndx == SHN_UNDEF && symbol.name.starts_with(ubpf_function_prefix);
}

}  // namespace perflet::scriptlet
