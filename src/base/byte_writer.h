#pragma once

#include <utility>

#include "base/byte_order.h"

namespace perflet {

// Builds bytes in memory, front to back: the inverse of Cursor.
class ByteWriter {
 public:
  explicit ByteWriter(ByteOrder order = ByteOrder::native) : order_(order) {}

  // The width is never deduced, so that a change of type cannot change a format.
  template <std::integral Integer>
  void write(std::type_identity_t<Integer> value) {
    write_zeros(sizeof value);
    write_at<Integer>(size() - sizeof value, value);
  }

  template <std::integral Integer>
  void write_at(size_t offset, std::type_identity_t<Integer> value) {
    store(&buffer_[offset], in_order(value, order_));
  }

  void write_bytes(Bytes bytes);
  void write_zeros(size_t count);

  // A field of `size` bytes: as much of `text` as leaves room for a NUL, then zeros.
  void write_text(std::string_view text, size_t size);

  // `text` and a NUL.
  void write_terminated_text(std::string_view text) { write_text(text, text.size() + 1); }

  size_t size() const { return buffer_.size(); }
  ByteOrder order() const { return order_; }
  Bytes bytes() const { return buffer_; }
  Buffer release() { return std::exchange(buffer_, {}); }
  void clear() { buffer_.clear(); }

 private:
  Buffer buffer_;
  ByteOrder order_;
};

}  // namespace perflet
