#include "binary/dynamic_section.h"

#include <algorithm>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::binary {

DynamicSection DynamicSection::of(const ElfFile& file) {
  const std::vector<Section>& sections = file.sections();
  const auto table = std::ranges::find(
      sections, SHT_DYNAMIC, [](const Section& section) { return section.header.sh_type; });
  if (table == sections.end() || file.header().e_ident[EI_CLASS] != ELFCLASS64) return {};

  const auto strings = std::ranges::find(sections, table->header.sh_link, &Section::index);
  if (strings == sections.end()) throw Error("the dynamic section is damaged: it has no strings");
  const auto text_of_entry = [bytes = file.content(*strings)](const Elf64_Dyn& entry) {
    Cursor cursor(bytes);
    cursor.skip(entry.d_un.d_val);
    return cursor.read_terminated_text();
  };

  DynamicSection dynamic;
  for (Cursor entries(file.content(*table)); !entries.at_end();) {
    const auto entry = load<Elf64_Dyn>(entries.take(sizeof(Elf64_Dyn)).data());
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_SONAME) dynamic.soname = text_of_entry(entry);
    if (entry.d_tag == DT_NEEDED) dynamic.needed.emplace_back(text_of_entry(entry));
    if (entry.d_tag == DT_RPATH) dynamic.rpath = text_of_entry(entry);
    if (entry.d_tag == DT_RUNPATH) dynamic.runpath = text_of_entry(entry);
  }
  return dynamic;
}

}  // namespace perflet::binary
