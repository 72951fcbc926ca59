#pragma once

#include <map>
#include <ranges>
#include <string_view>

#include "stacks/origin.h"

namespace perflet::stacks {

// A range of addresses, and the file or the kind of memory that is there.
struct Region {
  bool operator==(const Region&) const = default;

  u64 offset_of(u64 address) const {
    return origin->has_own_offsets() ? address - start + file_offset : address;
  }

  u64 start = 0;
  u64 end = 0;
  u64 file_offset = 0;
  const Origin* origin = nullptr;
};

// What is mapped where, in one process or in the kernel.
class AddressSpace {
 public:
  // Takes the place of whatever it overlaps, as mmap(2) does.
  void map(const Region& region);

  // For a function of a jitdump. It lies over the other regions, and only another such function or
  // a file takes its place: runtimes map their memory again whenever they change its protection.
  void map_generated(const Region& region);

  void unmap(u64 start, u64 end);

  bool has(const Region& region) const {
    const Region* found = find(region.start);
    return found != nullptr && *found == region;
  }

  // Null if nothing is there.
  const Region* find(u64 address) const;

  auto regions() const { return std::views::values(by_end_); }

  // Two that have the same version have the same regions.
  u32 version() const { return version_; }

 private:
  using Layer = std::map<u64, Region>;

  void clear(Layer& layer, u64 start, u64 end);

  u32 version_ = 0;
  Layer by_end_;
  Layer generated_by_end_;
};

}  // namespace perflet::stacks
