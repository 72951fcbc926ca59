#include "base/mapping.h"

#include <sys/mman.h>

namespace perflet {

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::optional<Mapping> Mapping::create(int fd, size_t size, int protection, u64 offset) {
  Mapping mapping;
  if (size == 0) return mapping;

  void* start = mmap(nullptr, size, protection, MAP_SHARED, fd, static_cast<off_t>(offset));
  if (start == MAP_FAILED) return std::nullopt;
  mapping.bytes_ = {static_cast<std::byte*>(start), size};
  return mapping;
}

}  // namespace perflet
