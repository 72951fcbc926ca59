#include "record/options.h"

#include <limits>

#include "base/error.h"
#include "kernel/privilege.h"

namespace perflet::record {

u32 CallGraph::checked_stack_size(u64 bytes) {
  if (bytes > largest_stack) {
    throw Error::usage("a sample holds at most {} bytes of stack", largest_stack);
  }
  return round_up(bytes, sizeof(u64));
}

u16 CallGraph::checked_depth(u64 frames) {
  constexpr int most_possible = std::numeric_limits<u16>::max();
  const int limit =
      std::min(kernel::sysctl("perf_event_max_stack").value_or(most_possible), most_possible);
  if (std::cmp_greater(frames, limit)) {
    throw Error::usage("the kernel walks at most {} frames; see kernel.perf_event_max_stack",
                       limit);
  }
  return frames;
}

}  // namespace perflet::record
