#pragma once

#include <string_view>
#include <vector>

#include "kernel/perf_event.h"

namespace perflet::scriptlet {

// An event through which one program is attached to a tracepoint or a probe.
//
// A program belongs to the tracepoint, whichever event it is attached through. On an event that
// children inherit, it would be detached when the first child exits; so this one is on the thread
// that opens it, and is never enabled.
class Anchor {
 public:
  // `name` is what an error calls the tracepoint `type`.
  Anchor(u32 type, std::string_view name);

  // On failure, `errno` says why.
  bool attach(int program, u64 cookie);

  // One that no other event has.
  u64 id() const { return event_.id(); }

  void add_descriptors_to(std::vector<int>& all) const;

 private:
  kernel::PerfEvent event_;
  Fd link_;
};

}  // namespace perflet::scriptlet
