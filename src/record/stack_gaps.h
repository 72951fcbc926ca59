#pragma once

#include <sys/types.h>

#include <array>
#include <utility>

#include "base/integers.h"

namespace perflet::record {

// The kernel stops copying a stack at a page that the program has never touched, such as the unused
// part of a buffer. Reading that page gives the process the shared page of zeros there, which costs
// it no memory, and later copies go through.
class StackGaps {
 public:
  // `address` is where a copy has stopped, though its frames went on.
  void fill(pid_t pid, u64 address);

 private:
  // So that a gap that cannot be filled is not tried for every sample.
  std::array<std::pair<pid_t, u64>, 251> tried_{};
};

}  // namespace perflet::record
