#include "scriptlet/object_sections.h"

namespace perflet::scriptlet {
namespace {

Elf64_Ehdr header_of(std::string_view image) {
  return load<Elf64_Ehdr>(bytes_of(image).data());
}

u64 append(std::string& image, Bytes bytes) {
  image.resize(round_up(image.size(), alignof(Elf64_Shdr)));
  image += text_of(bytes);
  return image.size() - bytes.size();
}

}  // namespace

Btf parse_types(Bytes section) {
  return Btf(section.empty() ? nullptr : btf__new(section.data(), section.size()));
}

std::vector<Relocation> relocations_in(Bytes table, std::span<const binary::Symbol> symbols) {
  std::vector<Relocation> all;
  for (; table.size() >= sizeof(Elf64_Rel); table = table.subspan(sizeof(Elf64_Rel))) {
    const auto entry = load<Elf64_Rel>(table.data());
    if (ELF64_R_SYM(entry.r_info) >= symbols.size()) throw stray_relocation();
    all.push_back({entry, &symbols[ELF64_R_SYM(entry.r_info)]});
  }
  return all;
}

Error stray_relocation() {
  return Error("the object is damaged: a relocation points outside it");
}

void add_section(std::string& image, std::vector<binary::Section>& sections, std::string_view name,
                 std::string_view content) {
  Elf64_Shdr& names = sections.at(header_of(image).e_shstrndx - 1).header;
  if (names.sh_offset > image.size()) throw Error("the object is damaged: its sections lack names");

  std::string text = image.substr(names.sh_offset, names.sh_size);
  const u32 name_offset = text.size();
  text.append(name).push_back('\0');
  names.sh_offset = append(image, bytes_of(text));
  names.sh_size = text.size();

  sections.push_back({.header = {.sh_name = name_offset,
                                 .sh_type = SHT_PROGBITS,
                                 .sh_offset = append(image, bytes_of(content)),
                                 .sh_size = content.size(),
                                 .sh_addralign = 1}});
}

void write_section_table(std::string& image, std::span<const binary::Section> sections) {
  std::vector<Elf64_Shdr> table(1);
  for (const binary::Section& section : sections) table.push_back(section.header);

  Elf64_Ehdr header = header_of(image);
  header.e_shoff = append(image, std::as_bytes(std::span(table)));
  header.e_shnum = table.size();
  store(reinterpret_cast<std::byte*>(image.data()), header);
}

}  // namespace perflet::scriptlet
