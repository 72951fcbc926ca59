#include "stacks/address_space.h"

#include <atomic>

namespace perflet::stacks {

void AddressSpace::map(const Region& region) {
  if (region.start >= region.end) return;
  unmap(region.start, region.end);
  if (region.origin->kind == Origin::Kind::file && !region.origin->name.starts_with("/memfd:")) {
    clear(generated_by_end_, region.start, region.end);
  }
  by_end_.emplace(region.end, region);
}

void AddressSpace::map_generated(const Region& region) {
  if (region.start >= region.end || has(region)) return;
  clear(generated_by_end_, region.start, region.end);
  generated_by_end_.emplace(region.end, region);
}

void AddressSpace::unmap(u64 start, u64 end) {
  clear(by_end_, start, end);
}

void AddressSpace::clear(Layer& layer, u64 start, u64 end) {
  static std::atomic<u32> latest_version;
  version_ = ++latest_version;

  auto next = layer.upper_bound(start);
  while (start < end && next != layer.end() && next->second.start < end) {
    Region& old = next->second;
    if (old.start < start) {
      Region before = old;
      before.end = start;
      layer.emplace(before.end, before);
    }
    if (old.end > end) {
      old.file_offset += end - old.start;
      old.start = end;
      return;
    }
    next = layer.erase(next);
  }
}

const Region* AddressSpace::find(u64 address) const {
  for (const Layer* layer : {&generated_by_end_, &by_end_}) {
    const auto found = layer->upper_bound(address);
    if (found != layer->end() && found->second.start <= address) return &found->second;
  }
  return nullptr;
}

}  // namespace perflet::stacks
