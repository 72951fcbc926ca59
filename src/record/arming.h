#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kernel/perf_event.h"
#include "record/process_watch.h"
#include "record/target.h"

namespace perflet::record {

// Events that count nothing and carry no program. The kernel writes a uprobe's breakpoint into just
// the processes that have one, their own or inherited.
//
// To switch faster between tasks that have inherited the same events, the kernel lets them swap
// those. When one then exits, the other is left with an event that names a dead task, and loses its
// breakpoints. Since Linux 6.12 an attribute forbids the swap. Before, each new process is given
// events of its own as it appears.
class Arming {
 public:
  // `types` are the uprobes' tracepoints.
  Arming(std::vector<u32> types, const Target& target);

 private:
  using Events = std::vector<kernel::PerfEvent>;

  // False, with `errno`, if the kernel refuses.
  bool try_to_arm(kernel::Place place, perf_event_attr attribute, Events& events) const;
  void arm(kernel::Place place, const perf_event_attr& attribute);
  void arm_threads(const Target& target);

  std::vector<u32> types_;
  Events events_;

  // Only the watch's thread uses these.
  std::map<pid_t, Events> descendants_;
  std::optional<ProcessWatch> watch_;
};

}  // namespace perflet::record
