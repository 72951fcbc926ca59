#include "scriptlet/maps.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <bit>

namespace perflet::scriptlet {

namespace {

using Integers = std::vector<std::pair<u32, u32>>;

// Text, unions and bitfields cannot be added up.
void add_integers(const btf* types, u32 id, u32 offset, Integers& integers) {
  const btf_type* type = btf__type_by_id(types, btf__resolve_type(types, id));
  if (type == nullptr) return;

  if (btf_is_int(type) && type->size <= sizeof(u64)) {
    integers.emplace_back(offset, type->size);
  } else if (btf_is_array(type)) {
    const auto [element, index_type, count] = *btf_array(type);
    const s64 size = btf__resolve_size(types, element);
    for (u32 index = 0; size > 1 && index < count; ++index) {
      add_integers(types, element, offset + index * size, integers);
    }
  } else if (btf_is_struct(type)) {
    for (u32 index = 0; index < btf_vlen(type); ++index) {
      if (btf_member_bitfield_size(type, index) != 0) continue;
      add_integers(types, btf_members(type)[index].type,
                   offset + btf_member_bit_offset(type, index) / 8, integers);
    }
  }
}

}  // namespace

Integers Map::value_integers() const {
  const u32 size = shape.value_size;
  Integers integers;
  if (types != nullptr && value_type != 0) {
    add_integers(types, value_type, 0, integers);
    return integers;
  }
  const u32 width = 1U << std::countr_zero(size | u32{sizeof(u64)});
  for (u32 offset = 0; offset < size; offset += width) integers.emplace_back(offset, width);
  return integers;
}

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
