#include "record/stack_gaps.h"

#include <sys/uio.h>

#include <bit>

#include "base/bytes.h"
#include "record/options.h"

namespace perflet::record {

void StackGaps::fill(pid_t pid, u64 address) {
  const std::pair gap(pid, address);
  if (std::exchange(tried_[(address + pid) % tried_.size()], gap) == gap) return;

  // It stops at the end of the stack, and does nothing if the process has gone.
  Buffer unused(CallGraph::largest_stack);
  const iovec here{unused.data(), unused.size()};
  const iovec there{std::bit_cast<void*>(address), unused.size()};
  process_vm_readv(pid, &here, 1, &there, 1, 0);
}

}  // namespace perflet::record
