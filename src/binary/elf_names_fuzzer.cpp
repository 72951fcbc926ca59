// Reads arbitrary bytes as an ELF file, and names addresses all over its code.
#include "base/fuzzing.h"
#include "binary/calls.h"
#include "binary/elf_symbols.h"
#include "binary/plt.h"
#include "binary/source_index.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  using namespace perflet::binary;
  constexpr u64 places_in_a_section = 16;

  const Buffer copy(data, data + size);
  std::optional<ElfFile> file = ElfFile::view(copy);
  if (!file || !file->share()) return 0;

  SymbolTable symbols;
  add_elf_symbols(symbols, *file, ".symtab");
  add_elf_symbols(symbols, *file, ".dynsym");
  symbols.sort();

  const NameCache names(false);
  const Plt plt(*file);
  const DebugSections sections(*file);
  const SourceIndex source({.main = sections, .package = &sections}, names,
                           [](std::string_view) {});
  for (const Section& section : file->sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    for (u64 place = 0; place < places_in_a_section; ++place) {
      const u64 offset = section.header.sh_size / places_in_a_section * place;
      symbols.find(section.header.sh_addr + offset, names);
      plt.stub_at(section.header.sh_addr + offset);
      source.frames_at(section.header.sh_addr + offset, true);
      follows_a_call(*file, section.header.sh_offset + offset);
    }
  }
  return 0;
}
