#pragma once

#include "base/numbering.h"
#include "stacks/wall_time.h"

namespace perflet::report {

// Every wait ends in the scheduler, which would make one row of them all. This moves each to the
// function that asked for it: the innermost outside the kernel and the standard libraries.
class WaitBlame {
 public:
  // Changes the places and stacks of the waits of `profile`. A stack then starts at that function,
  // unless it `keeps_callees`.
  WaitBlame(stacks::Profile& profile, stacks::WallTime time, bool keeps_callees);

  const stacks::WallTime& time() const { return time_; }

  // Numbers what a sample's thread was doing. Nothing, if its event is no part of wall time.
  std::optional<u32> activity_of(const stacks::Profile::Sample& sample) const;

  // "on CPU", "runnable", "blocked in nanosleep".
  const std::string& text_of(u32 activity) const { return activities_.strings()[activity]; }

 private:
  stacks::WallTime time_;

  // Starts with the plain states, in their order.
  StringTable activities_;

  // By the stacks of waits, which come after all others.
  size_t first_stack_;
  std::vector<u32> blocked_activities_;
};

}  // namespace perflet::report
