#include "record/plan.h"

#include <algorithm>
#include <limits>

#include "base/log.h"
#include "base/text.h"
#include "kernel/privilege.h"
#include "probe/running_kernel.h"
#include "record/attributes.h"
#include "stacks/waits.h"

namespace perflet::record {
namespace {

using kernel::EventRequest;

// All that the two events of waits may have, whatever the options add to others.
constexpr u64 fields_of_waits = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                                PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

bool is_clock(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_SOFTWARE && (attribute.config == PERF_COUNT_SW_CPU_CLOCK ||
                                                  attribute.config == PERF_COUNT_SW_TASK_CLOCK);
}

// Whether the kernel takes the event on perflet itself. If not, `errno` says why.
bool is_accepted(perf_event_attr attribute) {
  attribute.read_format = 0;
  return kernel::PerfEvent::open(attribute, {.tid = kernel::Place::this_thread}).has_value();
}

// An ordinary user may be allowed to sample only user space. As perf does, the name then says so.
void settle_modes(PlannedEvent& event, const EventRequest& request) {
  if (request.names_a_mode() || is_accepted(event.attribute) || errno != EACCES) return;

  event.attribute.exclude_kernel = 1;
  event.attribute.exclude_hv = 1;
  leave_out_kernel_frames(event.attribute);
  if (!request.label) event.name += request.suffix.empty() ? ":u" : "u";
}

void settle_precision(perf_event_attr& attribute) {
  attribute.precise_ip = 3;
  while (attribute.precise_ip > 0 && !is_accepted(attribute)) --attribute.precise_ip;
}

void check_branch_stacks(std::span<const PlannedEvent> events) {
  for (const PlannedEvent& event : events) {
    const u32 type = event.attribute.type;
    if (is_bpf_output(event.attribute)) continue;
    if (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT) continue;
    throw Error("`--call-graph lbr` needs a hardware event, and {} is not one", event.name)
        .note("`--call-graph dwarf` works with every event");
  }
}

// A bare word that is no event may be a probe with neither name nor arguments.
bool names_kernel_functions(const EventRequest& request) {
  return request.kind == EventRequest::Kind::named && request.suffix.empty() &&
         !kernel::find_named_event(request.name) &&
         !probe::kernel_functions(kernel::KernelSymbols::running(), request.name, "").empty();
}

// The kernel applies none of these to the samples that a program sends.
void check_scriptlet_request(const EventRequest& request) {
  const auto refuse = [&](std::string_view what, std::string_view instead) {
    throw Error::usage("{} cannot be applied to the scriptlet {}", what, request.name)
        .note("{}", instead);
  };
  if (request.kind == EventRequest::Kind::probe) return;
  if (!request.filter.empty()) refuse("--filter", "write the condition in the scriptlet");
  if (request.names_a_mode() || request.precision != 0 || request.best_precision) {
    refuse(fmt::format("the modifier in `{}`", request.suffix),
           "write the condition in the scriptlet");
  }
  if (request.frequency) refuse("the term `freq`", "period=N samples one in N kept events");
  if (request.inherit) refuse("the term `inherit`", "--no-inherit applies to all events");
}

}  // namespace

Plan::Plan(const Options& options, const Target& target, scriptlet::Installation& scriptlets)
    : options_(options),
      target_(target),
      highest_frequency_(
          kernel::sysctl("perf_event_max_sample_rate").value_or(std::numeric_limits<int>::max())) {
  check_frequency();
  for (const EventRequest& request : options.events) {
    const size_t first = events_.size();
    add(request, scriptlets);
    for (PlannedEvent& event : std::span(events_).subspan(first)) {
      event.switches_output = request.switches_output;
    }
  }

  if (options.unwinds()) add_twins();
  if (options.records_waits) add_waits();
  // Scriptlets may have nothing but hooks.
  if (events_.empty() || (options.needs_default_event && !waits_)) add_default();
  if (options.call_graph.method == CallGraph::Method::lbr) check_branch_stacks(events_);
  for (const auto& [name, value] : options.globals) scriptlets.set_global(name, value);

  if (events_.size() == 1 && !events_[0].has_twin) return;
  for (PlannedEvent& event : events_) event.attribute.sample_type |= PERF_SAMPLE_IDENTIFIER;
}

void Plan::add(const EventRequest& request, scriptlet::Installation& scriptlets) {
  if (request.runs_bpf()) {
    add_scriptlet(request, scriptlets);
  } else if (names_kernel_functions(request)) {
    add_scriptlet(
        {.kind = EventRequest::Kind::probe, .name = request.name, .filter = request.filter},
        scriptlets);
  } else if (request.kind == EventRequest::Kind::tracepoint) {
    for (const auto& tracepoint : tracefs().find(request.name)) add_tracepoint(request, tracepoint);
  } else {
    add_named(request);
  }
}

bool Plan::samples_kernel() const {
  return std::ranges::any_of(
      events_, [](const PlannedEvent& event) { return event.attribute.exclude_kernel == 0; });
}

const kernel::Tracefs& Plan::tracefs() {
  return tracefs_ ? *tracefs_ : tracefs_.emplace();
}

PlannedEvent Plan::plan(const EventRequest& request, const std::string& name,
                        kernel::EventCode code) const {
  return {.name = request.label.value_or(request.runs_bpf() ? name : name + request.suffix),
          .attribute = attribute_for(request, code, options_, target_, highest_frequency_),
          .filter = request.runs_bpf() ? "" : request.filter};
}

void Plan::add_default() {
  add_named({.name = "cycles", .best_precision = true});
  if (is_accepted(events_.back().attribute)) return;

  log::verbose("no counter samples cycles here; using cpu-clock");
  events_.pop_back();
  add_named({.name = "cpu-clock"});
}

// Two timers or counters would not fire together, so only events that sample every hit get one.
void Plan::add_twins() {
  for (PlannedEvent& event : events_) {
    perf_event_attr& attribute = event.attribute;
    event.has_twin =
        !event.site && attribute.sample_stack_user != 0 && attribute.freq == 0 &&
        attribute.sample_period == 1 && !is_clock(attribute) &&
        (attribute.type == PERF_TYPE_TRACEPOINT || attribute.type == PERF_TYPE_SOFTWARE);
    if (event.has_twin) attribute.sample_type |= PERF_SAMPLE_CPU;
  }
}

// The kernel shows a wake-up to the events of the thread that is woken, whoever wakes it.
void Plan::add_waits() {
  if (std::ranges::none_of(events_, is_clock, &PlannedEvent::attribute)) {
    add_named({.name = "cpu-clock"});
  }

  // Both are always on, so that a wait that began while the others were off has its stack.
  const auto add_source = [&](const std::string& name, std::string_view label, const char* field) {
    const kernel::Tracepoint tracepoint = tracefs().find(name).front();
    PlannedEvent& event = events_.emplace_back(
        plan({.kind = EventRequest::Kind::tracepoint, .label = std::string(label), .period = 1},
             name, {PERF_TYPE_TRACEPOINT, tracepoint.format.id}));
    event.attribute.enable_on_exec = target_.kind == Target::Kind::command ? 1 : 0;
    return tracepoint.format.field(field)->offset;
  };
  const u32 first = events_.size();
  waits_ = {
      .departures = first,
      .wakeups = first + 1,
      .departing_thread_at =
          add_source("sched:sched_switch", stacks::blocked_event_name, "prev_pid"),
      .woken_thread_at = add_source("sched:sched_wakeup", stacks::runnable_event_name, "pid")};

  for (PlannedEvent& event : std::span(events_).subspan(first)) {
    event.attribute.sample_type &= fields_of_waits;
  }
  perf_event_attr& wakeups = events_.back().attribute;
  wakeups.sample_type &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
  wakeups.sample_regs_user = wakeups.sample_stack_user = 0;
  wakeups.context_switch = 1;
}

void Plan::add_named(const EventRequest& request) {
  const auto code = kernel::find_named_event(request.name);
  if (!code) {
    std::vector<std::string> names = kernel::named_events();
    try {
      std::ranges::move(tracefs().all_names(), std::back_inserter(names));
    } catch (const Error& error) {
      log::verbose("tracepoints are not among the suggestions: {}", error.what());
    }
    throw Error("unknown event `{}`", request.name).note("{}", suggest(request.name, names));
  }
  if (!request.filter.empty()) {
    throw Error::usage("--filter applies to tracepoints and probes, and `{}` is neither",
                       request.name);
  }

  PlannedEvent& event = events_.emplace_back(plan(request, request.name, *code));
  settle_modes(event, request);
  if (request.best_precision) settle_precision(event.attribute);
}

void Plan::add_tracepoint(const EventRequest& request, const kernel::Tracepoint& tracepoint) {
  events_.push_back(plan(request, tracepoint.name(), {PERF_TYPE_TRACEPOINT, tracepoint.format.id}));
  tracepoints_.push_back(tracepoint);
}

void Plan::add_scriptlet(const EventRequest& request, scriptlet::Installation& scriptlets) {
  check_scriptlet_request(request);
  // Before tracefs is opened, whose refusal would name only a part of what is needed.
  scriptlet::require_bpf_privilege();

  has_programs_ = true;
  const size_t first = scriptlets.sites().size();
  const u64 period = request.period.value_or(options_.period.value_or(1));
  const scriptlet::Scriptlet& added = scriptlets.add(request, period, tracefs());
  for (size_t site = first; site < scriptlets.sites().size(); ++site) {
    add_tracepoint(request, scriptlets.sites()[site].tracepoint);
    events_.back().site = site;
  }
  add_map_settings(request, added);
}

// An output map that no term mentions gets an event of its own name.
void Plan::add_map_settings(const EventRequest& request, const scriptlet::Scriptlet& scriptlet) {
  for (const kernel::MapTerm& term : request.map_terms) {
    scriptlet.map(term.map).check(term);
    map_settings_.push_back({&scriptlet, term, term.event.empty() ? 0 : find_output(term.event)});
  }

  for (const scriptlet::Map& map : scriptlet.maps()) {
    if (!map.is_for_output() ||
        std::ranges::count(request.map_terms, map.name, &kernel::MapTerm::map) > 0) {
      continue;
    }
    if (std::ranges::count(events_, map.name, &PlannedEvent::name) == 0) {
      add_named({.name = "bpf-output", .label = map.name});
    }
    map_settings_.push_back(
        {&scriptlet, {.map = map.name, .event = map.name}, find_output(map.name)});
  }
}

size_t Plan::find_output(const std::string& name) const {
  const auto found = std::ranges::find(events_, name, &PlannedEvent::name);
  if (found == events_.end() || !is_bpf_output(found->attribute)) {
    throw Error("`{}` is not a bpf-output event of an earlier -e", name)
        .note("name one with -e bpf-output/name={}/", name);
  }
  return found - events_.begin();
}

void Plan::check_frequency() const {
  if (!options_.frequency) return;

  if (!options_.events.empty() && std::ranges::all_of(options_.events, &EventRequest::runs_bpf)) {
    throw Error::usage("-F cannot be applied to a scriptlet or a probe")
        .note("-c N samples one in N kept events");
  }
  if (*options_.frequency > highest_frequency_ &&
      *options_.frequency != Options::highest_frequency) {
    log::warning(
        "sampling at {} Hz, not {}: that is the limit in kernel.perf_event_max_sample_rate",
        highest_frequency_, *options_.frequency);
  }
}

}  // namespace perflet::record
