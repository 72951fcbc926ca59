#pragma once

#include "record/planned_event.h"

// What only trying tells about an event.
namespace perflet::record {

// Whether the kernel takes the event on perflet itself. If not, `errno` says why.
bool is_accepted(perf_event_attr attribute);

// Settles for what this user, this CPU and this kernel allow, where the request leaves room.
void settle(PlannedEvent& event);

}  // namespace perflet::record
