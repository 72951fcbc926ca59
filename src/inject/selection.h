#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::inject {

// In nanoseconds by the recording's clock. Both ends belong to it.
struct TimeRange {
  // "START,END" in seconds, as `script` prints them. Either may be left out.
  static TimeRange parse(std::string_view text);

  bool contains(u64 time) const { return start <= time && time <= end; }

  u64 start = 0;
  u64 end = std::numeric_limits<u64>::max();
};

// The samples to keep. Each list that is not empty must have a match.
struct Selection {
  bool chooses_tasks_or_times() const { return time || !pids.empty() || !comms.empty(); }
  bool is_everything() const { return !chooses_tasks_or_times() && events.empty(); }

  std::optional<TimeRange> time;
  std::vector<s32> pids;
  std::vector<std::string> comms;

  // Each is one `--event`: names or globs, with commas between.
  std::vector<std::string> events;
};

}  // namespace perflet::inject
