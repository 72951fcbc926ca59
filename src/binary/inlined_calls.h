#pragma once

#include "binary/dwarf_units.h"
#include "binary/range_map.h"

namespace perflet::binary {

// Which functions are inlined where in one unit, from one walk over its entries.
class InlinedCalls {
 public:
  struct Call {
    u64 entry = 0;
    u32 file = 0;
    u32 line = 0;
    const Call* outer = nullptr;  // Null if the caller is not inlined itself.
  };

  InlinedCalls() = default;

  // Functions outside `code` are those that the linker has discarded. Throws if it is damaged.
  InlinedCalls(const DwarfUnit& unit, Range code);

  // The innermost, or null.
  const Call* call_at(u64 address) const;

  // The namespace, type or function that the entry at `offset` is directly in.
  std::optional<u64> scope_around(u64 offset) const;

 private:
  class Walk;

  std::deque<Call> calls_;
  RangeMap code_;

  // A scope's range is that of its children, and its value is where it is in the unit.
  RangeMap scopes_;
  u64 unit_start_ = 0;
};

}  // namespace perflet::binary
