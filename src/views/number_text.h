#pragma once

#include <string>
#include <string_view>

#include "base/format.h"
#include "base/integers.h"

// Numbers as perf spells them.
namespace perflet::views {

// C's %#x, which gives 0 no prefix.
inline std::string hex(u64 value) {
  return value != 0 ? formatted("{:#x}", value) : "0";
}

// "4K", "1024M", "2G".
inline std::string rough_size(u64 size) {
  std::string_view units = "BKMG";
  for (; size >= 2048 && units.size() > 1; size /= 1024) units.remove_prefix(1);
  return formatted("{}{}", size, units[0]);
}

}  // namespace perflet::views
