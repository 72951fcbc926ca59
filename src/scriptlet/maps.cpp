#include "scriptlet/maps.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <bit>

namespace perflet::scriptlet {

namespace {

using Integers = std::vector<Map::Integer>;

bool is_character(const btf* types, u32 id) {
  const btf_type* type = btf__type_by_id(types, btf__resolve_type(types, id));
  return type != nullptr && btf_is_int(type) &&
         btf__name_by_offset(types, type->name_off) == std::string_view("char");
}

// An array of `char` is text, and a union is taken for its first member.
void add_integers(const btf* types, u32 id, Map::Integer place, Integers& integers) {
  const btf_type* type = btf__type_by_id(types, btf__resolve_type(types, id));
  if (type == nullptr) return;

  if (btf_is_int(type) && type->size <= sizeof(u64) &&
      (btf_int_encoding(type) & BTF_INT_BOOL) == 0) {
    integers.push_back({place.first_bit, place.bits != 0 ? place.bits : 8 * type->size});
  } else if (btf_is_array(type) && !is_character(types, btf_array(type)->type)) {
    const auto [element, index_type, count] = *btf_array(type);
    const u32 bits = 8 * btf__resolve_size(types, element);
    for (u32 index = 0; index < count; ++index) {
      add_integers(types, element, {place.first_bit + index * bits}, integers);
    }
  } else if (btf_is_composite(type)) {
    for (u32 index = 0; index < btf_vlen(type) && (index == 0 || btf_is_struct(type)); ++index) {
      add_integers(types, btf_members(type)[index].type,
                   {place.first_bit + btf_member_bit_offset(type, index),
                    btf_member_bitfield_size(type, index)},
                   integers);
    }
  }
}

}  // namespace

Integers Map::value_integers() const {
  const u32 size = shape.value_size;
  Integers integers;
  if (types != nullptr && value_type != 0) {
    add_integers(types, value_type, {}, integers);
    return integers;
  }
  const u32 width = 1U << std::countr_zero(size | u32{sizeof(u64)});
  for (u32 offset = 0; offset < size; offset += width) integers.push_back({8 * offset, 8 * width});
  return integers;
}

MapShape MapShape::of(const bpf_map& map) {
  return {bpf_map__type(&map), bpf_map__key_size(&map), bpf_map__value_size(&map),
          bpf_map__max_entries(&map), bpf_map__map_flags(&map)};
}

std::string MapShape::describe() const {
  const char* name = libbpf_bpf_map_type_str(static_cast<bpf_map_type>(type));
  return formatted("{}, key_size {}, value_size {}, max_entries {}, flags {:#x}",
                   name != nullptr ? name : formatted("type {}", type), key_size, value_size,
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
  if (term.event.empty() &&
      std::cmp_greater(std::bit_width(term.number), u64{shape.value_size} * 8)) {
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
