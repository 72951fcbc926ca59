#include "scriptlet/native_code.h"

#include "base/error.h"
#include "base/text.h"
#include "scriptlet/object_sections.h"

namespace perflet::scriptlet {
namespace {

constexpr std::string_view section_name = ".perflet.hooks";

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
    content += formatted("{} {} {}\n", function.point, function.symbol,
                         function.returns_int ? "int" : "void");
  }
  content.append(1, '\0').append(library);

  const binary::ElfFile elf = *binary::ElfFile::view(bytes_of(object));
  std::vector<binary::Section> sections(elf.sections().begin(), elf.sections().end());
  std::string image(object);
  add_section(image, sections, section_name, content);
  write_section_table(image, sections);
  return image;
}

}  // namespace perflet::scriptlet
