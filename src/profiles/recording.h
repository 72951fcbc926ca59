#pragma once

#include <optional>
#include <string>

#include "stacks/wall_time.h"

namespace perflet::profiles {

// A profile, and what its header tells of it. Texts may hold any bytes.
struct Recording {
  // Throws if no sample is selected.
  static Recording read(perfdata::Reader& reader, const std::string& path,
                        const stacks::SampleOptions& options, stacks::Detail detail);

  // The indices of the events that have samples. There is at least one. Wall time comes first.
  std::vector<size_t> sampled_events() const;

  // For output that has room for one event: the first of `among`. Says so if there are others
  // that are no part of it.
  size_t choose_event(std::span<const size_t> among) const;

  bool is_wall_event(size_t event) const { return wall && event + 1 == profile.events.size(); }
  bool is_part_of_wall_event(size_t event) const {
    return wall && !is_wall_event(event) && wall->state_of(event);
  }

  bool is_idle(size_t thread) const;
  const stacks::WallTime* groups() const { return wall ? &*wall : nullptr; }

  stacks::Profile profile;

  // If there are waits, and no single event was chosen. The last event is then `add_wall_event`'s.
  std::optional<stacks::WallTime> wall;

  std::string file_name;

  // Empty if they are not known.
  std::string command;
  std::string os_release;

  u64 first_time = 0;
  u64 last_time = 0;

  // `first_time` in nanoseconds since 1970, or 0 if that is not known.
  u64 wall_time = 0;
};

}  // namespace perflet::profiles
