#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <vector>

#include "kernel/event_syntax.h"
#include "scriptlet/scriptlet.h"

namespace perflet::record {

// An event as the recording will list it.
struct PlannedEvent {
  // What it was made from, perhaps as one of several.
  kernel::EventRequest request;

  std::string name;
  perf_event_attr attribute{};
  std::string filter;

  // The recorded CPUs that have it, and its PMU if other CPUs do not.
  std::vector<int> cpus;
  std::string pmu;

  // The descriptor of the cgroup that it is for, if it is for one.
  int cgroup = -1;

  // Of the group that the nearest earlier event leads which is not a member itself.
  bool is_member = false;

  // What decides on its samples, if it is a scriptlet's sampling event.
  const scriptlet::Program* program = nullptr;

  // Which of the scriptlets' sites it stands for. Such an event is never opened as described.
  std::optional<size_t> site;

  // Whether every hit is also sampled with a short copy of the stack; see shallow_twins.h.
  bool has_twin = false;

  // Whether an event with shorter copies takes its place for a while when their ring has been full.
  bool has_relief = false;

  bool switches_output = false;
};

}  // namespace perflet::record
