#pragma once

#include <string>
#include <vector>

#include "scriptlet/legacy_maps.h"

namespace perflet::scriptlet {

// A compiled scriptlet, checked and changed into a form that libbpf 1.x accepts:
//
// - The section `maps`, for which libbpf refuses a whole object, is hidden from it. Instructions
//   refer to its maps by their index in `legacy_maps`, with BPF_PSEUDO_MAP_IDX, until `link`.
// - So are uBPF hooks and the undefined ubpf_* functions that they call.
// - There is always a section `license`.
struct ObjectFile {
  static ObjectFile prepare(std::string_view original);

  std::string image;
  std::string license;
  std::vector<LegacyMap> legacy_maps;
};

}  // namespace perflet::scriptlet
