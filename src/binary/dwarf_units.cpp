#include "binary/dwarf_units.h"

#include <dwarf.h>

#include "base/error.h"

namespace perflet::binary {
namespace {

bool is_address_index(u64 form) {
  return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
         (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

void append(std::vector<Range>& ranges, u64 start, u64 end) {
  if (start >= end) return;
  if (!ranges.empty() && ranges.back().end == start) {
    ranges.back().end = end;
  } else {
    ranges.push_back({start, end});
  }
}

}  // namespace

void CodeAttributes::note(u32 name, const FormValue& value) {
  if (name == DW_AT_low_pc) low = value;
  if (name == DW_AT_high_pc) high = value;
  if (name == DW_AT_ranges) ranges = value;
}

void DwarfUnit::Root::note(u32 name, const FormValue& value) {
  code.note(name, value);
  if (name == DW_AT_comp_dir) folder = value;
  if (name == DW_AT_dwo_name || name == DW_AT_GNU_dwo_name) split_file = value;
  if (name == DW_AT_GNU_dwo_id) split_id = value.number;
  if (name == DW_AT_stmt_list) line_program = value.number;
  if (name == DW_AT_language) language = value.number;
  if (name == DW_AT_str_offsets_base) string_offsets_base = value.number;
  if (name == DW_AT_addr_base || name == DW_AT_GNU_addr_base) addresses_base = value.number;
  if (name == DW_AT_rnglists_base) range_lists_base = value.number;
  if (name == DW_AT_GNU_ranges_base) split_ranges_base = value.number;
}

DwarfUnit::DwarfUnit(const DwarfUnits& file, Cursor& section)
    : file_(file), start_(sections().info.size() - section.remaining()) {
  Cursor content = encoding_.take_contribution(section);
  end_ = sections().info.size() - section.remaining();
  read_header(content);
  root_offset_ = offset_of(content);
  read_root(content);
}

const DwarfSections& DwarfUnit::sections() const {
  return file_.sections();
}

void DwarfUnit::read_header(Cursor& content) {
  encoding_.version = content.read<u16>();
  if (encoding_.version < 2 || encoding_.version > 5) {
    throw Error("a unit is of the unknown version {}", encoding_.version);
  }
  if (encoding_.version < 5) {
    abbreviations_offset_ = encoding_.read_offset(content);
    encoding_.address_size = content.read<u8>();
  } else {
    const auto kind = content.read<u8>();
    encoding_.address_size = content.read<u8>();
    abbreviations_offset_ = encoding_.read_offset(content);
    if (kind == DW_UT_skeleton || kind == DW_UT_split_compile) root_.split_id = content.read<u64>();
    if (kind == DW_UT_type || kind == DW_UT_split_type) {
      content.skip(sizeof(u64) + encoding_.offset_size);
    }
  }
  if (encoding_.address_size != sizeof(u32) && encoding_.address_size != sizeof(u64)) {
    throw Error("a unit has addresses of {} bytes", encoding_.address_size);
  }
}

// Only the root's abbreviation is kept, since most units are never looked into.
void DwarfUnit::read_root(Cursor content) {
  const u64 code = content.read_unsigned_leb();
  if (code == 0) return;

  const Abbreviations only(abbreviation_table(), encoding_, code);
  only.read(content, only.find(code),
            [this](u32 name, const FormValue& value) { root_.note(name, value); });

  const DwarfUnit* skeleton = file_.skeleton();
  if (skeleton == nullptr) {
    root_.base_address = root_.code.low ? address(root_.code.low) : 0;
    return;
  }

  // A split unit's tables start just after their headers.
  const u64 length_size = encoding_.offset_size == sizeof(u32) ? 4 : 12;
  root_.base_address = skeleton->root().base_address;
  root_.string_offsets_base = encoding_.version >= 5 ? length_size + 4 : 0;
  root_.range_lists_base = length_size + 8;
}

Cursor DwarfUnit::abbreviation_table() const {
  return cursor_at(sections().abbreviations, abbreviations_offset_, sections().order);
}

Cursor DwarfUnit::entries_from(u64 offset) const {
  return cursor_at(sections().info.first(end_), offset, sections().order);
}

std::string_view DwarfUnit::text(const FormValue& value) const {
  switch (value.form) {
    case DW_FORM_string:
      return value.text;
    case DW_FORM_strp:
      return terminated_text(text_of(sections().strings), value.number);
    case DW_FORM_line_strp:
      return terminated_text(text_of(sections().line_strings), value.number);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
      if (file_.shared() == nullptr) return "";
      return terminated_text(text_of(file_.shared()->sections().strings), value.number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index: {
      const u64 at = root_.string_offsets_base + value.number * encoding_.offset_size;
      Cursor offset = cursor_at(sections().string_offsets, at, sections().order);
      return terminated_text(text_of(sections().strings), encoding_.read_offset(offset));
    }
    default:
      return "";
  }
}

std::optional<EntryPlace> DwarfUnit::follow(const FormValue& reference) const {
  switch (reference.form) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
      return EntryPlace{this, start_ + reference.number};
    case DW_FORM_ref_addr:
      return file_.entry_at(reference.number);
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
      return file_.shared() != nullptr ? file_.shared()->entry_at(reference.number) : std::nullopt;
    default:
      return std::nullopt;
  }
}

u64 DwarfUnit::indexed_address(u64 index) const {
  const DwarfUnit& linked = file_.skeleton() != nullptr ? *file_.skeleton() : *this;
  const u64 at = linked.root_.addresses_base + index * encoding_.address_size;
  Cursor cursor = cursor_at(linked.sections().addresses, at, sections().order);
  return encoding_.read_address(cursor);
}

u64 DwarfUnit::address(const FormValue& value) const {
  return is_address_index(value.form) ? indexed_address(value.number) : value.number;
}

void DwarfUnit::append_ranges(const CodeAttributes& code, std::vector<Range>& ranges) const {
  if (code.ranges && encoding_.version >= 5) return append_list(code.ranges, ranges);
  if (code.ranges) return append_old_list(code.ranges.number, ranges);
  if (!code.low || !code.high) return;

  const u64 low = address(code.low);
  const bool is_address = code.high.form == DW_FORM_addr || is_address_index(code.high.form);
  append(ranges, low, is_address ? address(code.high) : low + code.high.number);
}

void DwarfUnit::append_old_list(u64 offset, std::vector<Range>& ranges) const {
  const DwarfUnit* skeleton = file_.skeleton();
  const Bytes section = (skeleton != nullptr ? skeleton : this)->sections().ranges;
  if (skeleton != nullptr) offset += skeleton->root_.split_ranges_base;

  const u64 base_mark = ~u64{0} >> (64 - 8 * encoding_.address_size);
  Cursor list = cursor_at(section, offset, sections().order);
  for (u64 base = root_.base_address;;) {
    const u64 start = encoding_.read_address(list);
    const u64 end = encoding_.read_address(list);
    if (start == 0 && end == 0) return;
    if (start == base_mark) {
      base = end;
    } else {
      append(ranges, base + start, base + end);
    }
  }
}

void DwarfUnit::append_list(const FormValue& list, std::vector<Range>& ranges) const {
  u64 offset = list.number;
  if (list.form == DW_FORM_rnglistx) {
    const u64 at = root_.range_lists_base + list.number * encoding_.offset_size;
    Cursor index = cursor_at(sections().range_lists, at, sections().order);
    offset = root_.range_lists_base + encoding_.read_offset(index);
  }

  Cursor items = cursor_at(sections().range_lists, offset, sections().order);
  const auto number = [&] { return items.read_unsigned_leb(); };
  const auto read_address = [&](bool is_index) {
    return is_index ? indexed_address(number()) : encoding_.read_address(items);
  };
  u64 base = root_.base_address;
  while (const auto kind = items.read<u8>()) {
    if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address) {
      base = read_address(kind == DW_RLE_base_addressx);
    } else if (kind == DW_RLE_offset_pair) {
      const u64 start = base + number();
      append(ranges, start, base + number());
    } else if (kind == DW_RLE_startx_endx || kind == DW_RLE_start_end) {
      const u64 start = read_address(kind == DW_RLE_startx_endx);
      append(ranges, start, read_address(kind == DW_RLE_startx_endx));
    } else if (kind == DW_RLE_startx_length || kind == DW_RLE_start_length) {
      const u64 start = read_address(kind == DW_RLE_startx_length);
      append(ranges, start, start + number());
    } else {
      throw Error("a list of ranges has an item of the unknown kind {}", kind);
    }
  }
}

DwarfUnits::DwarfUnits(DwarfSections sections, const DwarfUnits* shared, const DwarfUnit* skeleton)
    : sections_(sections), shared_(shared), skeleton_(skeleton) {
  for (Cursor section(sections_.info, sections_.order); !section.at_end();) {
    const size_t before = section.remaining();
    try {
      units_.emplace_back(*this, section);
    } catch (const Error& error) {
      damage_ = error.what();

      // If not even its length could be followed, there is no telling where the next one is.
      if (before - section.remaining() <= sizeof(u32) + sizeof(u64)) return;
    }
  }
}

std::optional<EntryPlace> DwarfUnits::entry_at(u64 offset) const {
  const auto unit = std::ranges::upper_bound(units_, offset, {}, &DwarfUnit::end);
  if (unit == units_.end() || unit->start() > offset) return std::nullopt;
  return EntryPlace{&*unit, offset};
}

}  // namespace perflet::binary
