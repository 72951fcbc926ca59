#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::kernel {

// A scriptlet's term `map:NAME.value[INDICES]=NUMBER` or `map:NAME.event[INDICES]=EVENT`.
struct MapTerm {
  // `key` is what comes between "map:" and "=".
  static MapTerm parse(std::string_view key, std::string_view value);

  bool covers(u32 index) const;

  struct Range {
    u32 first = 0;
    u32 last = 0;
  };

  std::string map;
  std::vector<Range> indices;  // None means all.

  // The term sets `number` if this is empty.
  std::string event;
  u64 number = 0;
};

}  // namespace perflet::kernel
