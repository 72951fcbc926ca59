#pragma once

#include <deque>
#include <vector>

#include "base/hash_map.h"
#include "perfdata/event_index.h"

namespace perflet::record {

// An inherited counter has one id, but a total in each thread. perf 6.12 and older subtract each
// total from the last of that id, whichever thread had it. This replaces the totals by their sum
// over all threads, which gives every reader the right differences.
class ThreadTotals {
 public:
  // Newer readers would take the sums of an inherited event for the totals of threads.
  static void describe(perfdata::Header& stored);

  // `events` is the index of `incoming`, and outlives it.
  ThreadTotals(const perfdata::Header& incoming, const perfdata::EventIndex& events);

  // Takes each record of a ring, in the ring's order.
  void sum_up(std::byte* record) {
    if (is_needed_) [[unlikely]] {
      visit(record);
    }
  }

 private:
  void visit(std::byte* bytes);
  void forget_later(s32 tid);

  const perfdata::EventIndex& events_;
  std::vector<bool> applies_to_event_;
  bool is_needed_ = false;

  // Both are by the id of a counter.
  HashMap<u64, u64> sums_;
  HashMap<s32, HashMap<u64, u64>> totals_by_thread_;

  std::deque<s32> exited_;
  perfdata::Sample sample_;
};

}  // namespace perflet::record
