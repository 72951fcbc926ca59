#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/cursor.h"

// How DWARF stores attributes. All of these throw if the data is damaged.
namespace perflet::binary {

struct DwarfEncoding {
  // Reads the length that starts a unit or a line program, and gives what it covers.
  Cursor take_contribution(Cursor& section);

  u64 read_offset(Cursor& cursor) const;
  u64 read_address(Cursor& cursor) const;

  u16 version = 0;
  u8 offset_size = 4;
  u8 address_size = 8;
};

// For the value of a DW_AT_language.
bool is_c(u64 language);

u64 read_sized(Cursor& cursor, size_t size);

// A cursor that starts at `offset`.
Cursor cursor_at(Bytes section, u64 offset, ByteOrder order);

// An attribute's value before it is interpreted.
struct FormValue {
  static FormValue read(Cursor& cursor, u64 form, DwarfEncoding encoding);
  explicit operator bool() const { return form != 0; }

  u64 form = 0;
  u64 number = 0;
  std::string_view text;
};

// The shape that some of a unit's entries share.
struct Abbreviation {
  struct Attribute {
    u32 name = 0;
    u32 form = 0;
    s64 constant = 0;
  };

  u64 code = 0;
  u32 tag = 0;
  bool has_children = false;
  bool has_code = false;

  // Of the attributes, if it is always the same.
  std::optional<u32> size;

  u32 first_attribute = 0;
  u32 attribute_count = 0;
};

class Abbreviations {
 public:
  // All that start at `table`, or only the one that has the code `only`.
  Abbreviations(Cursor table, DwarfEncoding encoding, std::optional<u64> only = {});

  const Abbreviation& find(u64 code) const {
    return code - 1 < all_.size() && all_[code - 1].code == code ? all_[code - 1] : search(code);
  }

  // Calls `visit` with the name and the value of each attribute of the entry at `cursor`.
  void read(Cursor& cursor, const Abbreviation& shape, auto&& visit) const {
    for (const auto& attribute :
         std::span(attributes_).subspan(shape.first_attribute, shape.attribute_count)) {
      FormValue value = FormValue::read(cursor, attribute.form, encoding_);
      value.number += attribute.constant;
      visit(attribute.name, value);
    }
  }

  void skip(Cursor& cursor, const Abbreviation& shape) const {
    if (shape.size) return cursor.skip(*shape.size);
    read(cursor, shape, [](u32, const FormValue&) {});
  }

 private:
  const Abbreviation& search(u64 code) const;
  void add(Cursor& table, u64 code);

  DwarfEncoding encoding_;
  std::vector<Abbreviation> all_;
  std::vector<Abbreviation::Attribute> attributes_;
};

}  // namespace perflet::binary
