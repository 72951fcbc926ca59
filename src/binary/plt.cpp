#include "binary/plt.h"

#include <ranges>

#include "base/text.h"
#include "binary/elf_tables.h"

namespace perflet::binary {
namespace {

bool holds_dynamic_relocations(const Section& section) {
  const GElf_Shdr& header = section.header;
  return (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
         (header.sh_flags & SHF_ALLOC) != 0;
}

// Of the code that precedes the stubs, and of each stub. 0 if they are not known.
std::pair<u64, u64> sizes_for(u16 machine) {
  switch (machine) {
    case EM_AARCH64:
    case EM_RISCV:
    case EM_LOONGARCH:
      return {32, 16};
    case EM_ARM:
      return {20, 12};
    case EM_S390:
      return {32, 32};
    default:
      return {0, 0};
  }
}

// Only GNU ld says how long the stubs are. The short ones are a jump and two bytes of padding.
u64 x86_stub_size(const Section& section, std::string_view code) {
  const bool is_short = code.size() >= 8 && code.starts_with('\xff') &&
                        (code.substr(6, 2) == "\x66\x90" || code.substr(6, 2) == "\xcc\xcc");
  return section.header.sh_entsize == 8 || is_short ? 8 : 16;
}

}  // namespace

Plt::Plt(const ElfFile& file) : file_(file), machine_(file.header().e_machine) {
  for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    if (const auto section = file.find_section(name)) sections_.push_back(*section);
  }
}

std::optional<Plt::Stub> Plt::stub_at(u64 address) const {
  for (const Section& section : sections_) {
    if (address - section.header.sh_addr >= file_.stored(section).size()) continue;
    const bool is_x86 = machine_ == EM_X86_64 || machine_ == EM_386;
    const Stub stub = is_x86 ? x86_stub(section, address) : stub_by_position(section, address);
    if (!stub.symbol.empty() || stub.resolver != 0) return stub;
    return Stub{.start = section.header.sh_addr, .section = section.name};
  }
  return std::nullopt;
}

// The slot of the GOT that a stub jumps through.
std::optional<u64> Plt::x86_slot(Bytes code, u64 address) const {
  constexpr size_t move_size = 6;

  // Before the jump can come `endbr`, mold's `mov $index, %r11d`, and `bnd`.
  std::string_view rest = text_of(code);
  if (!remove_prefix(rest, "\xf3\x0f\x1e\xfa")) remove_prefix(rest, "\xf3\x0f\x1e\xfb");
  if (rest.starts_with("\x41\xbb") && rest.size() > move_size) rest.remove_prefix(move_size);
  remove_prefix(rest, "\xf2");

  const bool is_from_got = machine_ == EM_386 && remove_prefix(rest, "\xff\xa3");
  if ((!is_from_got && !remove_prefix(rest, "\xff\x25")) || rest.size() < sizeof(s32)) return {};
  const auto operand = load<s32>(bytes_of(rest).data(), ByteOrder::little);
  if (machine_ == EM_X86_64) return address + code.size() - rest.size() + sizeof(s32) + operand;
  if (!is_from_got) return static_cast<u32>(operand);

  const auto got =
      file_.find_section(".got.plt").or_else([&] { return file_.find_section(".got"); });
  return got ? std::optional(got->header.sh_addr + operand) : std::nullopt;
}

// By what it does, since linkers differ in the order of stubs and in what precedes them.
Plt::Stub Plt::x86_stub(const Section& section, u64 address) const {
  const Bytes code = file_.stored(section);
  const u64 size = x86_stub_size(section, text_of(code));
  const u64 offset = (address - section.header.sh_addr) / size * size;
  const u64 start = section.header.sh_addr + offset;
  const std::optional<u64> slot = x86_slot(code.subspan(offset), start);
  if (!slot) return {};

  // From the end, since the bulk of relocations are relative ones, which come first.
  for (const Section& table : file_.sections() | std::views::reverse) {
    if (!holds_dynamic_relocations(table)) continue;
    const RelocationRows rows(file_, table);
    for (size_t index = rows.size(); index-- > 0;) {
      if (rows[index].r_offset == *slot) return stub_of(start, table, rows[index]);
    }
  }
  return {};
}

Plt::Stub Plt::stub_by_position(const Section& section, u64 address) const {
  const auto [header_size, size] = sizes_for(machine_);
  const auto table =
      file_.find_section(".rela.plt").or_else([&] { return file_.find_section(".rel.plt"); });
  const u64 offset = address - section.header.sh_addr;
  if (section.name != ".plt" || !table || size == 0 || offset < header_size) return {};

  // Stubs that check branch targets or sign pointers are longer.
  const RelocationRows rows(file_, *table);
  if (rows.size() == 0) return {};
  const u64 stride =
      section.header.sh_size == header_size + rows.size() * (size + 8) ? size + 8 : size;
  const u64 index = (offset - header_size) / stride;
  if (index >= rows.size()) return {};
  return stub_of(section.header.sh_addr + header_size + index * stride, *table, rows[index]);
}

Plt::Stub Plt::stub_of(u64 start, const Section& relocations, const GElf_Rela& relocation) const {
  const size_t index = GELF_R_SYM(relocation.r_info);
  if (index == 0) return {.start = start, .resolver = static_cast<u64>(relocation.r_addend)};

  const Section* symbols = file_.section_at(relocations.header.sh_link);
  if (symbols == nullptr) return {};
  return {.start = start, .symbol = SymbolRows(file_, *symbols).name_at(index)};
}

}  // namespace perflet::binary
