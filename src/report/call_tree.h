#pragma once

#include "report/tally.h"

namespace perflet::report {

// A stretch of calls that no path leaves, joins or ends in.
struct Branch {
  std::span<const FrameKeys::Ids> frames;
  Weight total;
  Weight ending;  // Of the paths that go no further.

  // The heaviest first.
  std::vector<Branch> branches;
};

// The least period that a branch must have, given that of all the branches beside it and itself.
using Threshold = std::function<u64(u64 period_of_all)>;

// The root has no frames. A branch that is too light is never followed, and costs nothing more.
Branch grow_tree(std::span<const Path> paths, const Tally& tally, const Threshold& threshold);

}  // namespace perflet::report
