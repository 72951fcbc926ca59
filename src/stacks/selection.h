#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "perfdata/header.h"

namespace perflet::stacks {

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
  // A part of the time from the first sample to the last, from 0 to 1.
  struct Share {
    double start = 0;
    double end = 1;
  };

  // Ranges with spaces between, or shares such as "0%-10%" and "10%/2" with commas between.
  void set_times(std::string_view text);

  // The same with times for shares, and one pattern in each of `events`. Throws if an event is not
  // there, or does not sample a field that is chosen by.
  Selection fitted_to(const perfdata::Header& header) const;

  bool chooses_tasks_or_times() const {
    return !(times.empty() && shares.empty() && cpus.empty() && pids.empty() && tids.empty() &&
             comms.empty());
  }
  bool is_everything() const { return !chooses_tasks_or_times() && events.empty(); }

  // These are for one that has been fitted.
  bool keeps_event(const std::string& name) const;
  bool keeps_time(u64 time) const;
  bool keeps(u64 time, s32 cpu, s32 pid, s32 tid, std::string_view comm) const;

  std::vector<TimeRange> times;
  std::vector<Share> shares;
  std::vector<int> cpus;
  std::vector<s32> pids;
  std::vector<s32> tids;
  std::vector<std::string> comms;

  // Each is one `--event`: names or globs, with commas between.
  std::vector<std::string> events;
};

}  // namespace perflet::stacks
