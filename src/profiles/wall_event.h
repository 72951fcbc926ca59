#pragma once

#include "stacks/wall_time.h"

namespace perflet::profiles {

// Adds an event "wall-time", with a copy of each sample that `time` has a state for. The stack of
// a copy starts with a frame for that state, so whatever shows an event can show this one.
void add_wall_event(stacks::Profile& profile, const stacks::WallTime& time);

// If the place is such a frame.
std::optional<stacks::ThreadState> state_at(const stacks::Profile::NamedPlace& place);

}  // namespace perflet::profiles
