#pragma once

#include <map>
#include <ranges>
#include <string_view>

#include "base/integers.h"

namespace perflet::stacks {

// A range of addresses, and the file or the kind of memory that is there.
struct Region {
  u64 start = 0;
  u64 end = 0;
  u64 file_offset = 0;
  std::string_view name;
};

// What is mapped where, in one process or in the kernel.
class AddressSpace {
 public:
  // Takes the place of whatever it overlaps, as mmap(2) does.
  void map(const Region& region);

  void unmap(u64 start, u64 end);

  // Null if nothing is there.
  const Region* find(u64 address) const;

  auto regions() const { return std::views::values(by_end_); }

 private:
  std::map<u64, Region> by_end_;
};

}  // namespace perflet::stacks
