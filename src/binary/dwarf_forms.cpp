#include "binary/dwarf_forms.h"

#include <dwarf.h>

#include <algorithm>

#include "base/error.h"

namespace perflet::binary {
namespace {

constexpr int varies = -1;

int size_of(u64 form, DwarfEncoding encoding) {
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
      return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
      return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
      return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
      return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
      return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
      return 8;
    case DW_FORM_data16:
      return 16;
    case DW_FORM_addr:
      return encoding.address_size;
    case DW_FORM_ref_addr:
      return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
      return encoding.offset_size;
    default:
      return varies;
  }
}

void skip_abbreviation(Cursor& table) {
  table.read_unsigned_leb();
  table.skip(1);
  while (true) {
    const u64 name = table.read_unsigned_leb();
    const u64 form = table.read_unsigned_leb();
    if (form == DW_FORM_implicit_const) table.read_signed_leb();
    if (name == 0 && form == 0) return;
  }
}

}  // namespace

bool is_c(u64 language) {
  constexpr u64 c17 = 0x2c;
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == c17;
}

u64 read_sized(Cursor& cursor, size_t size) {
  if (size == sizeof(u32)) return cursor.read<u32>();
  if (size == sizeof(u64)) return cursor.read<u64>();

  const Bytes bytes = cursor.take(size);
  u64 value = 0;
  for (size_t index = 0; index < size; ++index) {
    value = value << 8 |
            static_cast<u8>(bytes[cursor.order() == ByteOrder::big ? index : size - 1 - index]);
  }
  return value;
}

Cursor cursor_at(Bytes section, u64 offset, ByteOrder order) {
  Cursor cursor(section, order);
  cursor.skip(offset);
  return cursor;
}

Cursor DwarfEncoding::take_contribution(Cursor& section) {
  constexpr u32 long_form_mark = 0xffffffff;

  const auto length = section.read<u32>();
  offset_size = length == long_form_mark ? sizeof(u64) : sizeof(u32);
  return Cursor(section.take(length == long_form_mark ? section.read<u64>() : length),
                section.order());
}

u64 DwarfEncoding::read_offset(Cursor& cursor) const {
  return read_sized(cursor, offset_size);
}

u64 DwarfEncoding::read_address(Cursor& cursor) const {
  return read_sized(cursor, address_size);
}

FormValue FormValue::read(Cursor& cursor, u64 form, DwarfEncoding encoding) {
  if (form == DW_FORM_indirect) form = cursor.read_unsigned_leb();
  if (const int size = size_of(form, encoding); size != varies) {
    return {form, read_sized(cursor, size)};
  }

  switch (form) {
    case DW_FORM_string:
      return {.form = form, .text = cursor.read_terminated_text()};
    case DW_FORM_sdata:
      return {form, static_cast<u64>(cursor.read_signed_leb())};
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      return {form, cursor.read_unsigned_leb()};
    case DW_FORM_exprloc:
    case DW_FORM_block:
      return {.form = form, .text = text_of(cursor.take(cursor.read_unsigned_leb()))};
    case DW_FORM_block1:
      return {.form = form, .text = text_of(cursor.take(cursor.read<u8>()))};
    case DW_FORM_block2:
      return {.form = form, .text = text_of(cursor.take(cursor.read<u16>()))};
    case DW_FORM_block4:
      return {.form = form, .text = text_of(cursor.take(cursor.read<u32>()))};
    default:
      throw Error("an attribute has the unknown form {:#x}", form);
  }
}

Abbreviations::Abbreviations(Cursor table, DwarfEncoding encoding, std::optional<u64> only)
    : encoding_(encoding) {
  while (const u64 code = table.at_end() ? 0 : table.read_unsigned_leb()) {
    if (only.value_or(code) != code) {
      skip_abbreviation(table);
      continue;
    }
    add(table, code);
    if (only) break;
  }
  if (!std::ranges::is_sorted(all_, {}, &Abbreviation::code)) {
    std::ranges::sort(all_, {}, &Abbreviation::code);
  }
}

void Abbreviations::add(Cursor& table, u64 code) {
  Abbreviation shape{.code = code,
                     .tag = static_cast<u32>(table.read_unsigned_leb()),
                     .has_children = table.read<u8>() != 0,
                     .size = 0,
                     .first_attribute = static_cast<u32>(attributes_.size())};
  while (true) {
    const auto name = static_cast<u32>(table.read_unsigned_leb());
    const auto form = static_cast<u32>(table.read_unsigned_leb());
    if (name == 0 && form == 0) break;

    attributes_.push_back(
        {name, form, form == DW_FORM_implicit_const ? table.read_signed_leb() : 0});
    ++shape.attribute_count;
    shape.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
    const int size = size_of(form, encoding_);
    shape.size = shape.size && size != varies ? std::optional(*shape.size + size) : std::nullopt;
  }
  all_.push_back(shape);
}

const Abbreviation& Abbreviations::search(u64 code) const {
  const auto found = std::ranges::lower_bound(all_, code, {}, &Abbreviation::code);
  if (found == all_.end() || found->code != code) throw Error("abbreviation {} is missing", code);
  return *found;
}

}  // namespace perflet::binary
