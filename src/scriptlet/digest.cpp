#include "scriptlet/digest.h"

#include <xxhash.h>

#include "base/format.h"

namespace perflet::scriptlet {

std::string digest(std::string_view content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace perflet::scriptlet
