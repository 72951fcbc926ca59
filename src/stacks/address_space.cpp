#include "stacks/address_space.h"

#include <atomic>

namespace perflet::stacks {

void AddressSpace::map(const Region& region) {
  if (region.start >= region.end) return;
  unmap(region.start, region.end);
  by_end_.emplace(region.end, region);
}

void AddressSpace::unmap(u64 start, u64 end) {
  static std::atomic<u32> latest_version;
  version_ = ++latest_version;

  auto next = by_end_.upper_bound(start);
  while (start < end && next != by_end_.end() && next->second.start < end) {
    Region& old = next->second;
    if (old.start < start) {
      Region before = old;
      before.end = start;
      by_end_.emplace(before.end, before);
    }
    if (old.end > end) {
      old.file_offset += end - old.start;
      old.start = end;
      return;
    }
    next = by_end_.erase(next);
  }
}

const Region* AddressSpace::find(u64 address) const {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
}

}  // namespace perflet::stacks
