#pragma once

#include <array>
#include <string_view>

#include "base/integers.h"

namespace perflet::probe {

// Matches a glob without branching, by following all of its states at once. Bit N of a set of
// states means that N of the glob's items, which are all but its stars, have matched. The set
// starts as 1, and each byte makes it
//
//   (states << 1 & entered_by[byte]) | (states & staying)
struct GlobAutomaton {
  // Throws if the glob is malformed, or has more than 63 items.
  static GlobAutomaton of(std::string_view glob);

  std::array<u64, 256> entered_by{};
  u64 staying = 0;  // The states that a star follows.
  u64 accepting = 1;
};

}  // namespace perflet::probe
