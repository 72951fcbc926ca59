#pragma once

#include "report/tally.h"

namespace perflet::report {

// Draws what goes under a row, in any of perf's four styles.
class CallGraph {
 public:
  // `whole` is the period of all the event's samples.
  CallGraph(const Tally& tally, const FrameKeys& keys, const Options& options, u64 whole)
      : tally_(tally), keys_(keys), options_(options), whole_(whole) {}

  // If not, it has nothing to draw.
  bool is_heavy_enough(const Row& row) const;

  void print(const Row& row, std::span<const Path> paths, TextBuffer& out) const;

 private:
  class Drawing;

  u64 least_period(u64 period_of_all) const;

  const Tally& tally_;
  const FrameKeys& keys_;
  const Options& options_;
  u64 whole_;
};

}  // namespace perflet::report
