#include "scriptlet/maps.h"

#include <bpf/libbpf.h>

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

Error creation_failure(std::string_view name, const MapShape& shape) {
  return Error::system("cannot create the map `{}`", name).note("it is: {}", shape.describe());
}

}  // namespace perflet::scriptlet
