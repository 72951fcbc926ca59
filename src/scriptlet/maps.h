#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/integers.h"
#include "kernel/map_term.h"

struct bpf_map;
struct btf;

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

struct Map {
  struct Integer {
    u32 first_bit = 0;
    u32 bits = 0;
  };

  bool is_for_output() const;

  // Throws unless the term can be applied to this map.
  void check(const kernel::MapTerm& term) const;

  // Applies a term that sets values.
  void fill(const kernel::MapTerm& term) const;

  void update(u32 index, const void* value) const;

  // Those in a value. One with no type is taken for an array of the
  // widest that fits.
  std::vector<Integer> value_integers() const;

  std::string name;
  MapShape shape;
  bool holds_globals = false;
  int fd = -1;  // Until it is created.

  // If the keys and values have types.
  const btf* types = nullptr;
  u32 key_type = 0;
  u32 value_type = 0;
};

// For a map that the kernel has just refused.
Error creation_failure(std::string_view name, const MapShape& shape);

}  // namespace perflet::scriptlet
