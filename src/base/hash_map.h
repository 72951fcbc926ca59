#pragma once

#include <tsl/robin_map.h>
#include <xxhash.h>

#include <string_view>

#include "base/integers.h"

namespace perflet {

// Spreads every bit of a key over the low ones, which are all that a table looks at.
struct Hash {
  size_t operator()(u64 key) const {
    const auto product = static_cast<unsigned __int128>(key) * 0x9e3779b97f4a7c15;
    return static_cast<u64>(product) ^ static_cast<u64>(product >> 64);
  }
  size_t operator()(std::pair<u64, u64> key) const {
    return (*this)((*this)(key.first) ^ key.second);
  }
  size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
};

// An open-addressed table, for lookups that are made for each sample. Entries move as it grows,
// and their order means nothing.
template <class Key, class Value>
using HashMap = tsl::robin_map<Key, Value, Hash>;

}  // namespace perflet
