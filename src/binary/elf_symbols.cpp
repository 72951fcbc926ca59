#include "binary/elf_symbols.h"

#include <limits>

#include "binary/elf_tables.h"

namespace perflet::binary {
namespace {

struct Home {
  bool is_loaded = false;
  bool has_labels = false;
  u64 base = 0;  // What its symbols' values count from.
  u64 end = 0;
};

std::vector<Home> homes_in(const ElfFile& file) {
  const auto addresses = section_addresses(file);
  const bool is_linked = file.header().e_type != ET_REL;

  std::vector<Home> homes(addresses.size());
  for (const Section& section : file.sections()) {
    const std::optional<u64> address = addresses[section.index];
    if (!address) continue;
    homes[section.index] = {.is_loaded = true,
                            .has_labels = (section.header.sh_flags & SHF_EXECINSTR) != 0 ||
                                          section.name.contains("data"),
                            .base = is_linked ? 0 : *address,
                            .end = *address + section.header.sh_size};
  }
  return homes;
}

bool is_wanted(const GElf_Sym& symbol, const Home& home, std::string_view names) {
  const int type = GELF_ST_TYPE(symbol.st_info);
  if (!home.is_loaded || symbol.st_name == 0 || symbol.st_name >= names.size()) return false;
  if (type != STT_NOTYPE) return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;

  // On Arm and RISC-V, "$x" and the like only mark where code and data start.
  const int visibility = GELF_ST_VISIBILITY(symbol.st_other);
  return home.has_labels && visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
         names[symbol.st_name] != '$';
}

}  // namespace

std::vector<std::optional<u64>> section_addresses(const ElfFile& file) {
  const bool is_linked = file.header().e_type != ET_REL;
  std::vector<std::optional<u64>> addresses(file.sections().size() + 1);
  u64 next = unlinked_code_start;
  for (const Section& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    if ((header.sh_flags & SHF_ALLOC) == 0) continue;
    if (is_linked) {
      addresses[section.index] = header.sh_addr;
    } else if ((header.sh_flags & SHF_EXECINSTR) != 0 && !section.name.starts_with(".init")) {
      next = round_up(next, std::max<u64>(header.sh_addralign, 1));
      addresses[section.index] = std::exchange(next, next + header.sh_size);
    }
  }
  return addresses;
}

bool add_elf_symbols(SymbolTable& table, const ElfFile& file, std::string_view name) {
  const std::optional<Section> section = file.find_section(name);
  if (!section) return false;
  const SymbolRows rows(file, *section);
  if (rows.size() == 0 || rows.names().empty()) return false;

  const std::vector<Home> homes = homes_in(file);
  const bool marks_thumb_code = file.header().e_machine == EM_ARM;
  table.start_list(rows.names(), rows.size());
  for (size_t index = 0; index < rows.size(); ++index) {
    const GElf_Sym symbol = rows[index];
    const bool has_home = symbol.st_shndx < std::min<size_t>(homes.size(), SHN_LORESERVE);
    const Home& home = homes[has_home ? symbol.st_shndx : SHN_UNDEF];
    if (!is_wanted(symbol, home, rows.names())) continue;

    u64 start = home.base + symbol.st_value;
    if (marks_thumb_code && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) start &= ~u64{1};
    if (symbol.st_size == 0 && start >= home.end) continue;
    const u64 size = symbol.st_size != 0 ? symbol.st_size : home.end - start;
    table.add({.start = start,
               .size = static_cast<u32>(std::min<u64>(size, std::numeric_limits<u32>::max())),
               .name = symbol.st_name,
               .binding = static_cast<u8>(GELF_ST_BIND(symbol.st_info)),
               .has_size = symbol.st_size != 0});
  }
  return true;
}

}  // namespace perflet::binary
