#include "perfdata/header.h"

#include <algorithm>

namespace perflet::perfdata {

size_t attribute_length(std::span<const Event> events) {
  size_t length = PERF_ATTR_SIZE_VER0;
  for (const Event& event : events) length = std::max(length, event.attribute.shortest_length());
  return length;
}

}  // namespace perflet::perfdata
