#pragma once

#include <span>
#include <vector>

#include "perfdata/features.h"
#include "record/planned_event.h"

namespace perflet::record {

// Makes a group of what the events between two braces have each come to. The kernel takes no group
// that spans kinds of core, so there is one for each PMU that has CPUs of its own.
std::vector<PlannedEvent> form_groups(std::span<const std::vector<PlannedEvent>> members);

perfdata::GroupDescriptions describe_groups(std::span<const PlannedEvent> events);

}  // namespace perflet::record
