#pragma once

#include <optional>
#include <vector>

#include "binary/range.h"

namespace perflet::binary {

// From an address to the innermost of some ranges, which may nest.
class RangeMap {
 public:
  struct Item {
    Range range;
    u32 value = 0;
  };

  RangeMap() = default;

  // Of those that start together, the one with the greater value is inside.
  explicit RangeMap(std::vector<Item> items);

  std::optional<u32> find(u64 address) const;

 private:
  // Each lasts until the next.
  struct Piece {
    u64 start = 0;
    std::optional<u32> value;
  };

  std::vector<Piece> pieces_;
};

}  // namespace perflet::binary
