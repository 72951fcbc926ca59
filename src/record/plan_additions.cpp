// The events that a Plan adds by itself, for -g and --off-cpu.
#include <linux/capability.h>

#include <algorithm>

#include "kernel/privilege.h"
#include "record/attributes.h"
#include "record/plan.h"
#include "stacks/waits.h"

namespace perflet::record {
namespace {

using kernel::EventRequest;

// All that the two events of waits may have, whatever the options add to others.
constexpr u64 fields_of_waits = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                                PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

// And has only fields that can be made up.
bool samples_all_cpu_time(const PlannedEvent& event) {
  constexpr u64 plain_fields = fields_of_waits | PERF_SAMPLE_PERIOD | PERF_SAMPLE_IDENTIFIER;
  const perf_event_attr& attribute = event.attribute;
  return perfdata::is_clock(attribute) && event.program == nullptr &&
         !event.request.names_a_mode() && (attribute.sample_type & ~plain_fields) == 0 &&
         (attribute.sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN)) ==
             (PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN);
}

}  // namespace

// Two timers or counters would not fire together, so only events that sample every hit get one.
// A group's member would get its hits after its twin, since it takes the place of its leader.
void Plan::add_twins() {
  for (PlannedEvent& event : events_) {
    perf_event_attr& attribute = event.attribute;
    const bool is_plain = !event.site && event.program == nullptr && !event.is_member &&
                          !event.request.reads_counters;
    event.has_twin = is_plain && counts_hits(attribute) && attribute.sample_stack_user != 0 &&
                     attribute.freq == 0 && attribute.sample_period == 1;
    if (event.has_twin) attribute.sample_type |= PERF_SAMPLE_CPU;
  }
}

// Each event makes every fork a little slower, so there is none where the ring is ample.
void Plan::add_relief() {
  const bool may_be_small = options_.ring_pages || !kernel::has_capability(CAP_IPC_LOCK);
  for (PlannedEvent& event : events_) {
    const perf_event_attr& attribute = event.attribute;
    const bool is_fast =
        attribute.freq == 0 || attribute.sample_freq > options_.default_frequency();
    event.has_relief = attribute.sample_stack_user != 0 && !event.site && !event.has_twin &&
                       !event.request.group_name && !event.is_member &&
                       attribute.type != PERF_TYPE_TRACEPOINT && (may_be_small || is_fast);
  }
}

void Plan::add_waits(scriptlet::Installation& scriptlets) {
  scriptlet::require_bpf_privilege("follow wake-ups for --off-cpu");
  scriptlets.start_loading_runtime();
  has_programs_ = true;
  if (std::ranges::none_of(events_, perfdata::is_clock, &PlannedEvent::attribute)) {
    append(expand({.name = "cpu-clock"}));
  }

  const kernel::Tracepoint departure = tracefs().find("sched:sched_switch").front();
  const u32 first = events_.size();
  waits_ = {first, first + 1, departure.format.field("prev_pid")->offset};
  const auto clock = std::ranges::find_if(events_, samples_all_cpu_time);
  if (clock != events_.end()) waits_->clock = clock - events_.begin();
  events_.push_back(plan({.kind = EventRequest::Kind::tracepoint,
                          .label = std::string(stacks::blocked_event_name),
                          .period = 1},
                         departure));
  append(expand({.name = "bpf-output", .label = std::string(stacks::runnable_event_name)}));

  // It is always on, so that a wait that began while the others were off has its stack.
  events_[first].attribute.enable_on_exec = target_.kind == Target::Kind::command ? 1 : 0;
  for (PlannedEvent& event : std::span(events_).subspan(first)) {
    event.attribute.sample_type &= fields_of_waits;
  }
}

}  // namespace perflet::record
