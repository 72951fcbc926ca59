#pragma once

#include "base/hash_map.h"
#include "perfdata/sample_layout.h"
#include "record/open_events.h"

namespace perflet::record {

// The kernel gives each copy of a stack all the room that was asked for, though most stacks end
// long before that. This takes out what was not filled.
class StackTrimmer {
 public:
  explicit StackTrimmer(const OpenEvents& events);

  // Shortens the sample that starts there, if it has a copy.
  void trim(std::byte* sample) {
    if (!layouts_.empty()) trim_copy(sample);
  }

  // From now on, what lies deeper in a stack is dropped too. `size` is a multiple of 8.
  void limit_to(size_t size) { longest_ = size; }

  // The samples that have lost some of their stack to that.
  u64 cut_count() const { return cut_count_; }

 private:
  void trim_copy(std::byte* sample);

  // Of the events that copy stacks. The id is 0 if samples have none.
  std::vector<perfdata::SampleLayout> layouts_;
  HashMap<u64, size_t> by_id_;

  perfdata::Sample decoded_;
  size_t longest_ = SIZE_MAX;
  u64 cut_count_ = 0;
};

}  // namespace perflet::record
