#pragma once

#include <map>

#include "stacks/weights.h"

namespace perflet::stacks {

// When each thread was inside some functions, by the samples of `%call` probes that are named after
// them. A function that ends by jumping to another is no longer on the stack, and only these tell.
class RecordedCalls {
 public:
  RecordedCalls(const perfdata::Header& header, std::span<const std::string> functions);

  // Whether the recording has such a probe, on any of the functions or on that one.
  bool are_recorded() const { return !probed_.empty(); }
  bool are_recorded(const std::string& function) const;

  // Takes the samples of any event, in the order of time.
  void add(u32 event, const perfdata::Sample& sample);

  bool has_one_at(s32 tid, u64 time) const;

 private:
  std::vector<std::string> probed_;
  std::vector<bool> is_probe_;
  std::optional<Weights> durations_;

  // From a thread and the end of a call to its start. None is inside another.
  std::map<std::pair<s32, u64>, u64> starts_;
};

}  // namespace perflet::stacks
