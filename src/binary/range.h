#pragma once

#include <algorithm>
#include <span>

#include "base/integers.h"

namespace perflet::binary {

// Addresses, up to but not including `end`.
struct Range {
  bool contains(u64 address) const { return address >= start && address < end; }
  bool operator==(const Range&) const = default;

  u64 start = 0;
  u64 end = 0;
};

// GCC tells apart the statements that start at one address, between which variables can change
// with no instruction. It numbers them from 0, and calls them views.
struct CodePoint {
  static constexpr u64 last_view = u64{1} << 32;

  auto operator<=>(const CodePoint&) const = default;

  u64 address = 0;
  u64 view = 0;
};

inline bool any_contains(std::span<const Range> ranges, u64 address) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return range.contains(address); });
}

}  // namespace perflet::binary
