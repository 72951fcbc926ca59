#pragma once

#include "base/byte_order.h"

namespace perflet {

// Reads values from untrusted bytes, front to back. Reading past the end throws.
class Cursor {
 public:
  explicit Cursor(Bytes bytes, ByteOrder order = ByteOrder::native) : rest_(bytes), order_(order) {}

  Bytes take(u64 size) {
    if (size > rest_.size()) [[unlikely]] {
      fail(size, 1, rest_.size());
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  // For a `count` from the input, which may overflow when multiplied.
  Bytes take_array(u64 count, size_t item_size) {
    if (count > rest_.size() / item_size) [[unlikely]] {
      fail(count, item_size, rest_.size());
    }
    return take(count * item_size);
  }

  void skip(u64 size) { take(size); }

  template <std::integral Integer>
  Integer read() {
    return load<Integer>(take(sizeof(Integer)).data(), order_);
  }

  // DWARF's numbers of any length. Bits past the 64th are dropped.
  u64 read_unsigned_leb() { return read_leb(false); }
  s64 read_signed_leb() { return static_cast<s64>(read_leb(true)); }

  // A field of `size` bytes, as text up to its first NUL.
  std::string_view read_text(u64 size) {
    const std::string_view field = text_of(take(size));
    return field.substr(0, field.find('\0'));
  }

  // Text up to a NUL, which is consumed too.
  std::string_view read_terminated_text();

  Bytes rest() const { return rest_; }
  size_t remaining() const { return rest_.size(); }
  bool at_end() const { return rest_.empty(); }
  ByteOrder order() const { return order_; }

 private:
  u64 read_leb(bool is_signed) {
    u64 value = 0;
    for (size_t shift = 0;; shift += 7) {
      const auto byte = read<u8>();
      if (shift < 64) value |= u64{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      const bool is_negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
      return is_negative ? value | ~u64{0} << (shift + 7) : value;
    }
  }

  // Static, so that a cursor's address never escapes and it can live in registers.
  [[noreturn]] static void fail(u64 count, size_t item_size, size_t remaining);

  Bytes rest_;
  ByteOrder order_;
};

}  // namespace perflet
