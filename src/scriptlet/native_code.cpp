#include "scriptlet/native_code.h"

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_file.h"

namespace perflet::scriptlet {
namespace {

constexpr std::string_view section_name = ".perflet.hooks";

u64 append(std::string& image, Bytes bytes) {
  image.resize(round_up(image.size(), alignof(Elf64_Shdr)));
  image += text_of(bytes);
  return image.size() - bytes.size();
}

}  // namespace

std::optional<NativeCode> NativeCode::in(std::string_view object) {
  const auto elf = binary::ElfFile::view(bytes_of(object));
  const auto section = elf ? elf->find_section(section_name) : std::nullopt;
  if (!section) return std::nullopt;

  const auto [list, library] = cut(text_of(elf->content(*section)), {"\0", 1});
  NativeCode code{.library = std::string(library)};
  for (const std::string_view line : lines(list)) {
    const auto words = split(line, " ");
    if (words.size() != 3) throw Error("the object's list of hooks is damaged");
    code.functions.push_back({std::string(words[0]), std::string(words[1]), words[2] == "int"});
  }
  return code;
}

std::string NativeCode::added_to(std::string_view object) const {
  std::string content;
  for (const Function& function : functions) {
    content += fmt::format("{} {} {}\n", function.point, function.symbol,
                           function.returns_int ? "int" : "void");
  }
  content.append(1, '\0').append(library);

  const binary::ElfFile elf = *binary::ElfFile::view(bytes_of(object));
  Elf64_Ehdr header = elf.header();
  std::vector<Elf64_Shdr> table(1);
  for (const binary::Section& section : elf.sections()) table.push_back(section.header);

  std::string image(object);
  const std::string_view old_names = text_of(elf.content(elf.sections().at(header.e_shstrndx - 1)));
  const std::string names = fmt::format("{}{}{}", old_names, section_name, '\0');
  table[header.e_shstrndx].sh_offset = append(image, bytes_of(names));
  table[header.e_shstrndx].sh_size = names.size();
  table.push_back({.sh_name = static_cast<u32>(old_names.size()),
                   .sh_type = SHT_PROGBITS,
                   .sh_offset = append(image, bytes_of(content)),
                   .sh_size = content.size(),
                   .sh_addralign = 1});

  header.e_shoff = append(image, std::as_bytes(std::span(table)));
  header.e_shnum = table.size();
  store(reinterpret_cast<std::byte*>(image.data()), header);
  return image;
}

}  // namespace perflet::scriptlet
