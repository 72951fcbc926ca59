#pragma once

#include <bit>
#include <concepts>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/integers.h"

namespace perflet {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;
using Buffer = std::vector<std::byte>;

inline Bytes bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Nothing in perf.data is reliably aligned, so values are copied rather than pointed at. The
// caller has checked the bounds.
template <class Value>
  requires std::is_trivially_copyable_v<Value>
Value load(const std::byte* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
  requires std::is_trivially_copyable_v<Value>
void store(std::byte* to, const Value& value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace perflet
