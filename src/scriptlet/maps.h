#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/integers.h"

struct bpf_map;

namespace perflet::scriptlet {

// What maps of both kinds of section have, in the order that the section `maps` has it.
struct MapShape {
  static MapShape of(const bpf_map& map);

  std::string describe() const;

  u32 type = 0;
  u32 key_size = 0;
  u32 value_size = 0;
  u32 max_entries = 0;
  u32 flags = 0;
};

// For a map that the kernel has just refused.
Error creation_failure(std::string_view name, const MapShape& shape);

}  // namespace perflet::scriptlet
