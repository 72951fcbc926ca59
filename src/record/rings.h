#pragma once

#include <span>
#include <vector>

#include "kernel/ring.h"
#include "record/plan.h"

namespace perflet::record {

// Each CPU's ring, and a second one if stacks are copied. Those copies fill a ring hundreds of
// times faster than anything else, and so are kept from crowding out the rest.
class Rings {
 public:
  // They are as large as -m says, or else as the plan needs and the limit on locked memory allows.
  Rings(std::vector<int> cpus, const Plan& plan);

  void connect(const kernel::PerfEvent& event, int cpu, bool is_for_stacks) const;

  std::span<kernel::Ring> plain() { return plain_.rings; }
  std::span<kernel::Ring> for_stacks() { return for_stacks_.rings; }

  // Each becomes readable as its ring fills.
  std::vector<int> descriptors() const;

  size_t index_of(int cpu) const;

 private:
  struct Set {
    std::vector<kernel::PerfEvent> owners;
    std::vector<kernel::Ring> rings;
  };

  bool map(Set& set, size_t pages, size_t wakeup_size) const;

  std::vector<int> cpus_;
  clockid_t clock_;
  Set plain_;
  Set for_stacks_;
};

}  // namespace perflet::record
