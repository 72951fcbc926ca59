#pragma once

#include "report/tally.h"

namespace perflet::report {

// All that the tables of a recording are made from.
struct Findings {
  const stacks::Profile& profile;
  const SampleKeys& sample_keys;
  const FrameKeys& frame_keys;
  const Tally& tally;
  const Options& options;
};

// Prints the rows of one event, the heaviest first, each with its call graph if it `has_graphs`.
// `write` takes the text a piece at a time.
void print_table(const Findings& findings, u32 event, bool has_graphs, Workers& workers,
                 const std::function<void(std::string_view)>& write);

}  // namespace perflet::report
