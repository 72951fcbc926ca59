#pragma once

#include <bit>
#include <concepts>

#include "base/bytes.h"
#include "base/integers.h"

namespace perflet {

using ByteOrder = std::endian;

// Converts between this machine's order and `order`, in either direction.
template <std::integral Integer>
constexpr Integer in_order(Integer value, ByteOrder order) {
  return order == ByteOrder::native ? value : std::byteswap(value);
}

template <std::integral Integer>
Integer load(const std::byte* from, ByteOrder order) {
  return in_order(load<Integer>(from), order);
}

// Of 1, 2, 4 or 8 bytes, without its sign. Any other size gives 0.
inline u64 load_sized(const std::byte* from, size_t size, ByteOrder order) {
  switch (size) {
    case sizeof(u64):
      return load<u64>(from, order);
    case sizeof(u32):
      return load<u32>(from, order);
    case sizeof(u16):
      return load<u16>(from, order);
    case sizeof(u8):
      return load<u8>(from);
    default:
      return 0;
  }
}

}  // namespace perflet
