#pragma once

#include <vector>

#include "base/fd.h"
#include "kernel/probe_definitions.h"

namespace perflet::record {

// Closing a tracepoint's last event waits over 100 ms in the kernel, one tracepoint after another.
// So that nobody waits for that, a detached process takes copies of the descriptors, and of
// nothing else. It exits when this object is destroyed, which should be after their owners.
class LateClose {
 public:
  // Call it when this is the only thread. If there can be no process, closing is just slow.
  // `definitions`, unless it is null, is removed once they are closed.
  void take_copies(std::vector<int> descriptors, const kernel::ProbeDefinitions* definitions);

 private:
  Fd lifeline_;
};

}  // namespace perflet::record
