#pragma once

#include <bit>
#include <concepts>

#include "base/bytes.h"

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

}  // namespace perflet
