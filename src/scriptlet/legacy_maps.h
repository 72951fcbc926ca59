#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "binary/elf_file.h"
#include "scriptlet/maps.h"

// Maps that are defined in a section called `maps`, as they were before BTF.
namespace perflet::scriptlet {

struct LegacyMap {
  // Definitions stop after `max_entries`, after `flags`, or at the end.
  struct Definition : MapShape {
    u32 inner_map_index = 0;
    u32 numa_node = 0;
  };

  std::string name;
  u64 offset = 0;
  Definition definition;
};

// In the order of their offsets.
std::vector<LegacyMap> read_legacy_maps(const binary::Section& section, Bytes content,
                                        std::span<const binary::Symbol> symbols);

std::vector<Fd> create_legacy_maps(std::span<const LegacyMap> maps);

}  // namespace perflet::scriptlet
