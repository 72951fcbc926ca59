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

// What a table is about: an event, or the wall time of some threads.
struct Subject {
  u32 table = 0;  // As in its rows.
  u32 event = 0;  // Or one of those that make up wall time.
  Weight whole;

  // Their title, or empty for an event.
  std::string threads;

  double least_percent = 0;
  bool has_graphs = false;
};

// Prints its rows, the heaviest first, if it has any samples. `write` takes the text a piece at a
// time.
void print_table(const Findings& findings, const Subject& subject, Workers& workers,
                 const std::function<void(std::string_view)>& write);

}  // namespace perflet::report
