#include "scriptlet/legacy_maps.h"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/error.h"

namespace perflet::scriptlet {
namespace {

constexpr size_t shortest_definition = offsetof(MapShape, flags);

LegacyMap read_map(const binary::Symbol& symbol, size_t size, Bytes section) {
  const u64 offset = symbol.entry.st_value;
  if (size < shortest_definition || offset > section.size() || size > section.size() - offset) {
    throw Error("`{}` in the section `maps` is not a map", symbol.name)
        .note(
            "a definition is at least four 32-bit words: type, key_size, value_size, max_entries");
  }

  LegacyMap map{.name = std::string(symbol.name), .offset = offset};
  const Bytes known = section.subspan(offset, std::min(size, sizeof map.definition));
  std::ranges::copy(known, std::as_writable_bytes(std::span(&map.definition, 1)).begin());

  const Bytes surplus = section.subspan(offset, size).subspan(known.size());
  if (std::ranges::count(surplus, std::byte{0}) != std::ssize(surplus)) {
    throw Error("the map `{}` sets fields beyond the seven that the section `maps` has", map.name)
        .note("give each map a variable of its own, or define it in the section `.maps`");
  }
  return map;
}

Fd create_map(const LegacyMap& map, std::span<const Fd> earlier) {
  const LegacyMap::Definition& wanted = map.definition;
  bpf_map_create_opts options{
      .sz = sizeof options, .map_flags = wanted.flags, .numa_node = wanted.numa_node};
  if (wanted.type == BPF_MAP_TYPE_ARRAY_OF_MAPS || wanted.type == BPF_MAP_TYPE_HASH_OF_MAPS) {
    if (wanted.inner_map_index >= earlier.size()) {
      throw Error("the inner map of `{}` must be defined before it", map.name);
    }
    options.inner_map_fd = earlier[wanted.inner_map_index].get();
  }

  // The kernel takes only these characters in a name.
  std::string name = map.name;
  std::erase_if(name, [](char letter) {
    return std::isalnum(static_cast<u8>(letter)) == 0 && letter != '_';
  });
  Fd created(bpf_map_create(static_cast<bpf_map_type>(wanted.type), name.c_str(), wanted.key_size,
                            wanted.value_size, wanted.max_entries, &options));
  if (!created) throw creation_failure(map.name, wanted);
  return created;
}

}  // namespace

std::vector<LegacyMap> read_legacy_maps(const binary::Section& section, Bytes content,
                                        std::span<const binary::Symbol> symbols) {
  std::vector<binary::Symbol> defined;
  std::ranges::copy_if(symbols, std::back_inserter(defined), [&](const binary::Symbol& symbol) {
    return symbol.entry.st_shndx == section.index &&
           GELF_ST_TYPE(symbol.entry.st_info) != STT_SECTION;
  });
  if (defined.empty() && !content.empty()) throw Error("the section `maps` names none of its maps");

  std::vector<LegacyMap> maps;
  for (const binary::Symbol& symbol : defined) {
    // Early versions of clang gave symbols no size. All definitions then have the same.
    const u64 size = symbol.entry.st_size;
    maps.push_back(read_map(symbol, size != 0 ? size : content.size() / defined.size(), content));
  }
  std::ranges::sort(maps, {}, &LegacyMap::offset);
  return maps;
}

std::vector<Fd> create_legacy_maps(std::span<const LegacyMap> maps) {
  std::vector<Fd> created;
  for (const LegacyMap& map : maps) created.push_back(create_map(map, created));
  return created;
}

}  // namespace perflet::scriptlet
