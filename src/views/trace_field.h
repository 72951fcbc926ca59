#pragma once

#include "base/byte_order.h"
#include "base/text_buffer.h"

struct tep_event;
struct tep_format_field;

namespace perflet::views {

// Reads one field from a tracepoint's raw data, which the caller has checked to reach `end()`.
class TraceField {
 public:
  TraceField() = default;
  explicit TraceField(const tep_format_field& field);

  size_t end() const { return size_t{offset_} + size_; }

  // Never sign-extended: the conversion that prints it decides that.
  u64 number(Bytes raw) const { return load_sized(raw.data() + offset_, size_, order_); }

  // 0 if the array has no such element.
  u64 element(Bytes raw, u64 index) const;

  // As much of the array as the data has, whether it is in the field or the field points to it.
  Bytes array(Bytes raw) const;

  // Whether the data has all of an array that the field points to.
  bool has_whole_array(Bytes raw) const;

  // The array up to its first NUL.
  std::string_view text(Bytes raw) const;

  // Prints the value as its type suggests, for when the print format is of no use.
  void print(Bytes raw, TextBuffer& out) const;

  // A number, a string or an array. A pointer is a string, since many readers would round it.
  void print_json(Bytes raw, TextBuffer& out) const;

  bool is_number() const;
  bool is_signed() const;

  // For a number. One that is unsigned may wrap.
  s64 value(Bytes raw) const;

 private:
  bool is(u32 flag) const { return (flags_ & flag) != 0; }
  void print_array(Bytes raw, TextBuffer& out) const;

  u32 offset_ = 0;
  u32 size_ = 0;
  u32 element_size_ = 0;
  u32 flags_ = 0;

  // The library takes an array of `u8` for a string too.
  bool is_text_ = false;
  ByteOrder order_ = ByteOrder::native;
};

// The signed value of the lowest `size` bytes.
constexpr s64 sign_extend(u64 value, size_t size) {
  const size_t unused_bits = 8 * (sizeof value - size);
  return static_cast<s64>(value << unused_bits) >> unused_bits;
}

}  // namespace perflet::views
