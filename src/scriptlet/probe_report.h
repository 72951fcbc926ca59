#pragma once

#include <array>

#include "scriptlet/probe_events.h"

namespace perflet::scriptlet {

// How long the calls in a probe's samples took, to within a factor of two.
class Durations {
 public:
  void add(u64 nanoseconds) { ++by_width_[std::bit_width(nanoseconds)]; }

  // Nothing, if there were none.
  std::optional<double> median() const;

 private:
  std::array<u64, 65> by_width_{};
};

// Tells the user of a probe's hits, their cost, and all that makes its samples less than exact.
void report(const ProbeEvents& events, const Durations& durations);

}  // namespace perflet::scriptlet
