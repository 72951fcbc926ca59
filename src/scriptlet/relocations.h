#pragma once

#include <span>

#include "scriptlet/legacy_maps.h"

namespace perflet::scriptlet {

// Deals with the relocations that concern maps, before libbpf sees them.
struct Relocator {
  static constexpr size_t none = -1;

  // Resolves those in `table` that refer to legacy maps, and refuses code that uses anything else
  // as a map. Those to ubpf_* functions are dropped, since .text may hold what only hooks call. The
  // others are moved to the front of `table`, and their size is returned.
  size_t apply(MutableBytes table, MutableBytes code) const;

  // BPF data has no fixed address, so a global cannot start out pointing to any. libbpf would
  // leave such a pointer null.
  void refuse_any(Bytes table, const binary::Section& data) const;

  std::span<const binary::Symbol> symbols;
  std::span<const LegacyMap> legacy_maps;
  size_t legacy_section = none;
  size_t modern_section = none;
};

}  // namespace perflet::scriptlet
