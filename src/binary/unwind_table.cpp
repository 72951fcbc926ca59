#include "binary/unwind_table.h"

#include <dwarf.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace perflet::binary {
namespace {

using Placed = UnwindTable::Placed;

constexpr u8 size_bits = 0x0f;
constexpr u8 base_bits = 0x70;
constexpr int most_empty_functions = 64;

struct IndexEntry {
  s32 start;
  s32 entry;
};

u64 read_value(Cursor& in, u8 encoding, size_t word_size) {
  switch (encoding & size_bits) {
    case DW_EH_PE_absptr:
      return word_size == sizeof(u64) ? in.read<u64>() : in.read<u32>();
    case DW_EH_PE_uleb128:
      return in.read_unsigned_leb();
    case DW_EH_PE_sleb128:
      return in.read_signed_leb();
    case DW_EH_PE_udata2:
      return in.read<u16>();
    case DW_EH_PE_sdata2:
      return in.read<s16>();
    case DW_EH_PE_udata4:
      return in.read<u32>();
    case DW_EH_PE_sdata4:
      return in.read<s32>();
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return in.read<u64>();
    default:
      throw Error("{:#x} is not an encoding of addresses", encoding);
  }
}

Bytes part_of(Bytes image, u64 offset, u64 size) {
  const Bytes rest = image.subspan(std::min(offset, image.size()));
  return rest.first(std::min(size, rest.size()));
}

}  // namespace

UnwindTable::UnwindTable(Format format, Placed section, Placed index, size_t word_size)
    : format_(format), section_(section), word_size_(word_size) {
  try {
    if (!index.bytes.empty()) use_index(index);
  } catch (const Error&) {
    index_ = {};
  }
}

UnwindTable UnwindTable::of(const ElfFile& file) {
  const size_t word_size = file.header().e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  const std::vector<GElf_Phdr> segments = file.segments();
  const auto index = std::ranges::find(segments, PT_GNU_EH_FRAME, &GElf_Phdr::p_type);

  // The index leads to the entries, so the segment that holds both can stand for the section.
  for (const GElf_Phdr& segment : segments) {
    if (index == segments.end() || segment.p_type != PT_LOAD) continue;
    if (index->p_vaddr - segment.p_vaddr >= segment.p_filesz) continue;

    const auto placed = [&](const GElf_Phdr& part) {
      return Placed{part_of(file.image(), part.p_offset, part.p_filesz), part.p_vaddr};
    };
    UnwindTable table(Format::eh_frame, placed(segment), placed(*index), word_size);
    if (!table.index_.empty()) return table;
  }

  // A static program has no index.
  const GElf_Shdr section = file.find_section(".eh_frame").value_or(Section()).header;
  const Bytes bytes = part_of(file.image(), section.sh_offset, section.sh_size);
  return {Format::eh_frame, {bytes, section.sh_addr}, {}, word_size};
}

std::optional<UnwindRule> UnwindTable::rule_at(u64 address) try {
  const std::optional<Function> function = function_around(address);
  if (!function) return std::nullopt;
  return function->program.rule_at(address - function->start);
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Range> UnwindTable::extent_around(u64 address) {
  return function_around(address).transform(
      [](const Function& it) { return Range{it.start, it.start + it.length}; });
}

std::optional<UnwindTable::Function> UnwindTable::function_around(u64 address) try {
  const std::optional<u64> offset = nearest_function(address);
  if (!offset) return std::nullopt;
  Entry entry = entry_at(*offset);
  Function function = function_in(entry);

  // An empty function has the address of the one after it, and lld's index lists only the first.
  for (int tries = 0; function.length == 0 && tries < most_empty_functions; ++tries) {
    entry = entry_at(end_of(entry));
    if (entry.common_offset) function = function_in(entry);
  }
  return address - function.start < function.length ? std::optional(function) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// Every linker writes its table in the one encoding that is taken here.
void UnwindTable::use_index(Placed index) {
  Cursor in(index.bytes);
  const auto version = in.read<u8>();
  const auto section_encoding = in.read<u8>();
  const auto count_encoding = in.read<u8>();
  if (version != 1 || in.read<u8>() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return;
  if (read_address(in, section_encoding, index) - section_.address >= section_.bytes.size()) return;

  index_ = in.take_array(read_value(in, count_encoding, word_size_), sizeof(IndexEntry));
  index_address_ = index.address;
}

// What precedes any damage is kept.
void UnwindTable::list_functions() {
  std::vector<Listing>& listings = listings_.emplace();
  try {
    for (u64 offset = 0; offset < section_.bytes.size();) {
      const Entry entry = entry_at(offset);
      const Function function = entry.common_offset ? function_in(entry) : Function();

      // Linkers leave the entries of functions that they dropped, at 0.
      if (function.start != 0 && function.length != 0) listings.push_back({function.start, offset});
      offset = end_of(entry);
    }
  } catch (const Error&) {
    listings.shrink_to_fit();
  }
  std::ranges::stable_sort(listings, {}, &Listing::start);
}

// The offset of the entry of the last function that starts at or before `address`.
std::optional<u64> UnwindTable::nearest_function(u64 address) {
  if (index_.empty()) {
    if (!listings_) list_functions();
    const auto after = std::ranges::upper_bound(*listings_, address, {}, &Listing::start);
    return after != listings_->begin() ? std::optional(std::prev(after)->offset) : std::nullopt;
  }

  const auto entries = std::views::iota(0U, static_cast<u32>(index_.size() / sizeof(IndexEntry))) |
                       std::views::transform([this](size_t position) {
                         return load<IndexEntry>(&index_[position * sizeof(IndexEntry)]);
                       });
  const auto after = std::ranges::partition_point(
      entries, [&](IndexEntry entry) { return index_address_ + entry.start <= address; });
  if (after == entries.begin()) return std::nullopt;
  return index_address_ + after[-1].entry - section_.address;
}

UnwindTable::Entry UnwindTable::entry_at(u64 offset) const {
  constexpr u32 long_form = 0xffffffff;
  Cursor in(section_.bytes);
  in.skip(offset);
  const auto length = in.read<u32>();
  Cursor body(in.take(length == long_form ? in.read<u64>() : length));

  if (format_ == Format::eh_frame) {
    const u64 here = body.rest().data() - section_.bytes.data();
    const auto distance = body.read<u32>();
    return {body, distance != 0 ? std::optional(here - distance) : std::nullopt};
  }
  const s64 place = length == long_form ? body.read<s64>() : body.read<s32>();
  return {body, place != -1 ? std::optional<u64>(place) : std::nullopt};
}

u64 UnwindTable::end_of(const Entry& entry) const {
  return entry.body.rest().data() + entry.body.remaining() - section_.bytes.data();
}

const UnwindTable::Common& UnwindTable::common_at(u64 offset) {
  if (const auto known = commons_.find(offset); known != commons_.end()) return known->second;

  Cursor in = entry_at(offset).body;
  const auto version = in.read<u8>();
  const std::string_view augmentation = in.read_terminated_text();
  if (version >= 4) in.skip(2);

  Common common{.program = {.section = section_.bytes,
                            .code_factor = in.read_unsigned_leb(),
                            .data_factor = in.read_signed_leb(),
                            .return_column = version == 1 ? in.read<u8>() : in.read_unsigned_leb(),
                            .is_signal_frame = augmentation.contains('S')},
                .has_augmentation = augmentation.starts_with('z')};

  Cursor data(in.take(common.has_augmentation ? in.read_unsigned_leb() : 0));
  for (const char letter : augmentation) {
    if (letter == 'R') common.address_encoding = data.read<u8>();
    if (letter == 'L') data.skip(1);
    if (letter == 'P') read_value(data, data.read<u8>(), word_size_);
  }
  common.program.common = in.rest();
  return commons_[offset] = common;
}

UnwindTable::Function UnwindTable::function_in(Entry entry) {
  if (!entry.common_offset) throw Error("the index leads to no function");
  const Common& common = common_at(*entry.common_offset);
  Cursor& in = entry.body;

  Function function{.start = read_address(in, common.address_encoding, section_),
                    .length = read_value(in, common.address_encoding, word_size_),
                    .program = common.program};
  if (common.has_augmentation) in.skip(in.read_unsigned_leb());
  function.program.own = in.rest();
  return function;
}

u64 UnwindTable::read_address(Cursor& in, u8 encoding, Placed within) const {
  const u64 here = within.address + (in.rest().data() - within.bytes.data());
  const u64 value = read_value(in, encoding, word_size_);
  return (encoding & base_bits) == DW_EH_PE_pcrel ? here + value : value;
}

}  // namespace perflet::binary
