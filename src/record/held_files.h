#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "base/fd.h"
#include "perfdata/side_band.h"
#include "stacks/origin.h"

namespace perflet::record {

// Opens each file as soon as its code is mapped, through the process if need be. So it can still be
// read when its container has gone, or when it has been built again.
class HeldFiles {
 public:
  // Empty if the file has none, or could not be opened in time. `time` is by the records' clock.
  perfdata::BuildId hold(const perfdata::Mmap2& mapping, u64 time);

  // How to open the file that has this id, or nothing. Any thread may ask.
  std::string path_of(const perfdata::BuildId& id) const;

  // Keeps them in the build-id cache, and warns of those that it cannot.
  void cache(const std::vector<const stacks::Origin*>& origins) const;

 private:
  using Identity = std::tuple<std::string, u32, u32, u64, u64>;

  struct Known {
    perfdata::BuildId id;
    u64 written = 0;
    const Fd* file = nullptr;
  };

  const Fd* find(const perfdata::BuildId& id) const;

  std::map<Identity, Known> known_;

  mutable std::mutex mutex_;
  std::deque<Fd> files_;
  std::map<std::string, const Fd*> by_id_;
};

// Puts the id into an MMAP2 record, in place of the device and the inode.
void identify_mapping(std::byte* record, const perfdata::BuildId& id);

}  // namespace perflet::record
