#include "scriptlet/maps.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <bit>

namespace perflet::scriptlet {

MapShape MapShape::of(const bpf_map& map) {
  return {bpf_map__type(&map), bpf_map__key_size(&map), bpf_map__value_size(&map),
          bpf_map__max_entries(&map), bpf_map__map_flags(&map)};
}

std::string MapShape::describe() const {
  const char* name = libbpf_bpf_map_type_str(static_cast<bpf_map_type>(type));
  return fmt::format("{}, key_size {}, value_size {}, max_entries {}, flags {:#x}",
                     name != nullptr ? name : fmt::format("type {}", type), key_size, value_size,
                     max_entries, flags);
}

bool Map::is_for_output() const {
  return shape.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

void Map::check(const kernel::MapTerm& term) const {
  const bool holds_numbers = shape.type == BPF_MAP_TYPE_ARRAY && shape.value_size <= sizeof(u64) &&
                             std::has_single_bit(shape.value_size);
  if (term.event.empty() ? !holds_numbers : !is_for_output()) {
    throw Error("the map `{}` is not {}", name,
                term.event.empty() ? "an array of integers" : "an array of events")
        .note("it is: {}", shape.describe());
  }
  if (term.event.empty() && std::bit_width(term.number) > u64{shape.value_size} * 8) {
    throw Error("{} does not fit the {}-byte values of the map `{}`", term.number, shape.value_size,
                name);
  }
  for (const kernel::MapTerm::Range& range : term.indices) {
    if (range.last >= shape.max_entries) {
      throw Error("the map `{}` has no index {}", name, range.last);
    }
  }
}

void Map::fill(const kernel::MapTerm& term) const {
  static_assert(std::endian::native == std::endian::little);
  for (u32 index = 0; index < shape.max_entries; ++index) {
    if (term.covers(index)) update(index, &term.number);
  }
}

void Map::update(u32 index, const void* value) const {
  if (bpf_map_update_elem(fd, &index, value, BPF_ANY) != 0) {
    throw Error::system("cannot fill the map `{}`", name);
  }
}

Error creation_failure(std::string_view name, const MapShape& shape) {
  return Error::system("cannot create the map `{}`", name).note("it is: {}", shape.describe());
}

}  // namespace perflet::scriptlet
