#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace perflet::probe {

struct CachedLibrary {
  std::string name;
  std::string path;
};

// The x86-64 libraries in the content of /etc/ld.so.cache, with the newest version of each first.
// Like the dynamic linker, it takes a damaged cache for an empty one.
std::vector<CachedLibrary> parse_linker_cache(Bytes content);

}  // namespace perflet::probe
