#include "binary/dwarf_sections.h"

#include <dwarf.h>

#include "base/error.h"
#include "base/format.h"
#include "binary/dwarf_forms.h"
#include "binary/elf_symbols.h"
#include "binary/elf_tables.h"

namespace perflet::binary {
namespace {

// Of the relocations that store a symbol's address. 0 for any other.
size_t size_of_absolute(u16 machine, u64 type) {
  if (machine == EM_X86_64 && type == R_X86_64_64) return sizeof(u64);
  if (machine == EM_X86_64 && (type == R_X86_64_32 || type == R_X86_64_32S)) return sizeof(u32);
  if (machine == EM_AARCH64 && type == R_AARCH64_ABS64) return sizeof(u64);
  return machine == EM_AARCH64 && type == R_AARCH64_ABS32 ? sizeof(u32) : 0;
}

void apply(const ElfFile& file, const Section& table, MutableBytes target) {
  const Section* symbol_section = file.section_at(table.header.sh_link);
  if (symbol_section == nullptr) return;

  const SymbolRows symbols(file, *symbol_section);
  const RelocationRows rows(file, table);
  const auto addresses = section_addresses(file);
  const u16 machine = file.header().e_machine;
  const ByteOrder order = file.order();
  for (size_t index = 0; index < rows.size(); ++index) {
    const GElf_Rela row = rows[index];
    const size_t size = size_of_absolute(machine, GELF_R_TYPE(row.r_info));
    const bool fits = row.r_offset <= target.size() && size <= target.size() - row.r_offset;
    if (size == 0 || !fits || GELF_R_SYM(row.r_info) >= symbols.size()) continue;

    const GElf_Sym symbol = symbols[GELF_R_SYM(row.r_info)];
    const u64 base =
        symbol.st_shndx < addresses.size() ? addresses[symbol.st_shndx].value_or(0) : 0;
    const u64 value = base + symbol.st_value + row.r_addend;
    if (size == sizeof(u64)) store(&target[row.r_offset], in_order(value, order));
    if (size == sizeof(u32)) store(&target[row.r_offset], in_order(static_cast<u32>(value), order));
  }
}

Unpacked relocated(const ElfFile& file, std::string_view name, Unpacked content) {
  const auto table = file.find_section(formatted(".rela{}", name));
  if (!table || file.header().e_type != ET_REL) return content;

  if (!content.storage) content = Unpacked::copy_of(content.bytes);
  apply(file, *table, {content.storage.get(), content.bytes.size()});
  return content;
}

// The row of the unit in a package's index, counting from 1, or 0.
u32 row_of(u64 id, Cursor ids, Cursor rows) {
  while (!ids.at_end()) {
    const auto row = rows.read<u32>();
    if (ids.read<u64>() == id && row != 0) return row;
  }
  return 0;
}

}  // namespace

Bytes DebugSections::get(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = sections_.try_emplace(std::string(name));
  if (is_new) entry->second = relocated(file_, name, unpack_section(file_, name));
  return entry->second.bytes;
}

DwarfSections DwarfSections::of(const DebugSections& sections, std::string_view suffix) {
  const auto get = [&](std::string_view name) {
    return sections.get(formatted(".debug_{}{}", name, suffix));
  };
  return {.order = sections.file().order(),
          .info = get("info"),
          .abbreviations = get("abbrev"),
          .strings = get("str"),
          .line_strings = get("line_str"),
          .string_offsets = get("str_offsets"),
          .addresses = get("addr"),
          .ranges = get("ranges"),
          .range_lists = get("rnglists")};
}

// A split unit of version 4 has its lists in another file, which the constant allows for.
void DwarfSections::check_range_count(size_t count) const {
  constexpr size_t allowance = 1'000'000;
  if (count > allowance + info.size() + ranges.size() + range_lists.size()) {
    throw Error("it has more ranges of code than bytes");
  }
}

// The index has a hash table of ids, and then for each unit an offset and a size in each section.
std::optional<DwarfSections> DwarfSections::in_package(const DebugSections& package, u64 id) {
  DwarfSections share = of(package, ".dwo");
  Cursor index(package.get(".debug_cu_index"), share.order);
  const bool is_standard = index.read<u32>() != 2;
  const auto columns = index.read<u32>();
  const auto units = index.read<u32>();
  const auto slots = index.read<u32>();
  const Cursor ids(index.take_array(slots, sizeof(u64)), share.order);
  const u64 row = row_of(id, ids, Cursor(index.take_array(slots, sizeof(u32)), share.order));
  if (row == 0 || row > units) return std::nullopt;

  const auto cell = [&](u64 table_row, u64 column) {
    return cursor_at(index.rest(), (table_row * columns + column) * sizeof(u32), share.order)
        .read<u32>();
  };
  for (u32 column = 0; column < columns; ++column) {
    const auto narrow = [&](Bytes& section) {
      section = cursor_at(section, cell(row, column), share.order).take(cell(units + row, column));
    };
    const u32 kind = cell(0, column);
    if (kind == DW_SECT_INFO) narrow(share.info);
    if (kind == DW_SECT_ABBREV) narrow(share.abbreviations);
    if (kind == DW_SECT_STR_OFFSETS) narrow(share.string_offsets);
    if (kind == DW_SECT_RNGLISTS && is_standard) narrow(share.range_lists);
  }
  return share;
}

}  // namespace perflet::binary
