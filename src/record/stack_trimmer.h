#pragma once

#include "kernel/ring.h"
#include "perfdata/event_index.h"

namespace perflet::record {

// The kernel gives each copy of a stack all the room that was asked for, though most stacks end
// long before that. This takes records from a ring without what was not filled.
class StackTrimmer {
 public:
  // `events` outlives it.
  explicit StackTrimmer(const perfdata::EventIndex& events) : events_(events) {}

  // As Ring::take, except that it stops once the longest record would not fit.
  MutableBytes take(kernel::Ring& ring, MutableBytes space);

  // How much of the rings has been taken, room included.
  u64 taken_size() const { return taken_size_; }

  // From now on, what lies deeper in a stack is dropped too. `size` is a multiple of 8.
  void limit_to(size_t size) { longest_ = size; }

  // The samples that have lost some of their stack to that.
  u64 cut_count() const { return cut_count_; }

 private:
  Bytes stack_in(const perfdata::Record& record);
  size_t copy(const perfdata::Record& record, std::byte* out);

  const perfdata::EventIndex& events_;
  Buffer spare_;
  perfdata::Sample decoded_;
  size_t longest_ = SIZE_MAX;
  u64 taken_size_ = 0;
  u64 cut_count_ = 0;
};

}  // namespace perflet::record
