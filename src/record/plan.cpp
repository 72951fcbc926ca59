#include "record/plan.h"

#include <linux/capability.h>

#include <algorithm>
#include <limits>

#include "base/log.h"
#include "base/text.h"
#include "kernel/cgroups.h"
#include "kernel/privilege.h"
#include "probe/running_kernel.h"
#include "record/attributes.h"
#include "record/event_groups.h"
#include "record/settling.h"
#include "stacks/waits.h"
#include "views/event_text.h"

namespace perflet::record {
namespace {

using kernel::EventRequest;

// All that the two events of waits may have, whatever the options add to others.
constexpr u64 fields_of_waits = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                                PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

void check_branch_stacks(std::span<const PlannedEvent> events) {
  for (const PlannedEvent& event : events) {
    const u32 type = event.attribute.type;
    if ((event.attribute.sample_type & PERF_SAMPLE_BRANCH_STACK) == 0) continue;
    if (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT) continue;
    throw Error("`--call-graph lbr` needs a hardware event, and {} is not one", event.name)
        .note("`--call-graph dwarf` works with every event");
  }
}

// The kernel applies none of these to the samples that a program sends.
void check_scriptlet_request(const EventRequest& request) {
  const auto refuse = [&](std::string_view what, std::string_view instead) {
    throw Error::usage("{} cannot be applied to the scriptlet {}", what, request.name)
        .note("{}", instead);
  };
  if (request.kind == EventRequest::Kind::probe) return;
  if (!request.filter.empty()) refuse("--filter", "write the condition in the scriptlet");
  if (request.has_modifiers()) {
    refuse(fmt::format("the modifier in `{}`", request.suffix),
           "write the condition in the scriptlet");
  }
  if (request.inherit) refuse("the term `inherit`", "--no-inherit applies to all events");
  if (request.stacks || request.stack_size || request.max_stack) {
    refuse("a term about stacks", "-g and --call-graph apply to all events");
  }
}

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

Plan::Plan(const Options& options, const Target& target, scriptlet::Installation& scriptlets)
    : options_(options),
      target_(target),
      highest_frequency_(
          kernel::sysctl("perf_event_max_sample_rate").value_or(std::numeric_limits<int>::max())) {
  for (auto next = options.events.begin(); next != options.events.end();) {
    const auto end =
        std::ranges::find(next + 1, options.events.end(), false, &EventRequest::is_member);
    const size_t first = events_.size();
    next->group_name ? add_group({next, end}) : add(*next, scriptlets);
    for (PlannedEvent& event : std::span(events_).subspan(first)) {
      event.switches_output = next->switches_output;
    }
    next = end;
  }
  check_frequency();
  check_counters();

  if (options.unwinds()) add_twins();
  if (options.records_waits) add_waits(scriptlets);
  // Scriptlets may have nothing but hooks.
  if (events_.empty() || (options.needs_default_event && !waits_)) add_default();
  if (options.unwinds()) add_relief();
  check_branch_stacks(events_);
  for (const auto& [name, value] : options.globals) scriptlets.set_global(name, value);

  if (events_.size() > 1 || events_[0].has_twin) {
    for (PlannedEvent& event : events_) event.attribute.sample_type |= PERF_SAMPLE_IDENTIFIER;
  }
  if (log::enabled(log::Level::verbose)) log_events();
}

void Plan::add(EventRequest request, scriptlet::Installation& scriptlets) {
  // A bare word that is no event may be a probe with neither name nor arguments.
  if (request.kind == EventRequest::Kind::named && request.suffix.empty() &&
      encode(request).empty() &&
      !probe::kernel_functions(kernel::KernelSymbols::running(), request.name, "").empty()) {
    request.kind = EventRequest::Kind::probe;
  }
  if (request.cgroup.empty()) request.cgroup = options_.cgroup;
  request.runs_bpf() ? add_scriptlet(request, scriptlets) : append(expand(request));
}

void Plan::add_group(std::span<const EventRequest> requests) {
  std::vector<Events> members;
  for (const EventRequest& request : requests) members.push_back(expand(request));
  append(form_groups(members));
}

bool Plan::samples_kernel() const {
  return std::ranges::any_of(
      events_, [](const PlannedEvent& event) { return event.attribute.exclude_kernel == 0; });
}

bool Plan::stores_stack_copies() const {
  return !options_.unwinds() && std::ranges::any_of(events_, [](const PlannedEvent& event) {
    return event.attribute.sample_stack_user != 0;
  });
}

const kernel::Tracefs& Plan::tracefs() {
  return tracefs_ ? *tracefs_ : tracefs_.emplace();
}

std::span<const kernel::Pmu> Plan::pmus() {
  return pmus_ ? *pmus_ : pmus_.emplace(kernel::Pmu::all());
}

int Plan::cgroup_fd(const std::string& name) {
  if (name.empty()) return -1;
  Fd& folder = cgroups_[name];
  if (!folder) folder = kernel::open_cgroup(name);
  return folder.get();
}

std::vector<kernel::Encoding> Plan::encode(const EventRequest& request) {
  try {
    return kernel::encode(request, pmus());
  } catch (const Error& error) {
    throw error.within(request.name + request.suffix);
  }
}

Error Plan::unknown_event(const EventRequest& request) {
  if (request.name == "cpu") {
    const bool is_hybrid = std::ranges::any_of(pmus(), &kernel::Pmu::is_hybrid);
    return Error("this machine has no PMU `cpu`")
        .note("{}", is_hybrid ? "each kind of core has its own; `perflet list /TERMS/` shows them"
                              : "virtual machines often have none; `-e cpu-clock` samples by time");
  }

  std::vector<std::string> names = kernel::encodable_names(pmus());
  try {
    std::ranges::move(tracefs().all_names(), std::back_inserter(names));
  } catch (const Error& error) {
    log::verbose("tracepoints are not among the suggestions: {}", error.what());
  }
  return Error("unknown event {}`{}`", request.suffix.starts_with('/') ? "or PMU " : "",
               request.name)
      .note("{}", suggest(request.name, names))
      .note("{}", request.name.contains('.')
                      ? "perflet has no tables of vendors' events; `perf list "
                        "--details` gives the terms for cpu/TERMS/"
                      : "");
}

PlannedEvent Plan::plan(const EventRequest& request, const kernel::Encoding& encoding) {
  PlannedEvent event{
      .request = request,
      .name = encoding.name,
      .attribute = attribute_for(request, encoding, options_, target_, highest_frequency_),
      .filter = request.runs_bpf() ? "" : request.filter,
      .pmu = encoding.pmu,
      .cgroup = cgroup_fd(request.cgroup.empty() ? options_.cgroup : request.cgroup)};
  std::ranges::set_intersection(target_.cpus, encoding.cpus.value_or(target_.cpus),
                                std::back_inserter(event.cpus));
  return event;
}

PlannedEvent Plan::plan(const EventRequest& request, const kernel::Tracepoint& tracepoint) {
  const std::string name = tracepoint.name() + (request.runs_bpf() ? "" : request.suffix);
  return plan(request, kernel::Encoding{request.label.value_or(name),
                                        {PERF_TYPE_TRACEPOINT, tracepoint.format.id}});
}

// There is one for each tracepoint that a pattern matches, and for each PMU that has the event.
Plan::Events Plan::expand(const EventRequest& request) {
  Events events;
  if (request.kind == EventRequest::Kind::tracepoint) {
    for (const kernel::Tracepoint& tracepoint : tracefs().find(request.name)) {
      events.push_back(plan(request, tracepoints_.emplace_back(tracepoint)));
    }
    return events;
  }

  for (const kernel::Encoding& encoding : encode(request)) {
    events.push_back(plan(request, encoding));
  }
  if (events.empty()) throw unknown_event(request);
  if (!request.filter.empty()) {
    throw Error::usage("--filter applies to tracepoints and probes, and `{}` is neither",
                       request.name);
  }
  return events;
}

void Plan::append(Events events) {
  const std::string name = events.front().name;
  std::erase_if(events, [](const PlannedEvent& event) { return event.cpus.empty(); });
  if (events.empty()) throw Error("{} is on none of the recorded CPUs", name);

  for (PlannedEvent& event : events) settle(events_.emplace_back(std::move(event)));
}

void Plan::add_default() {
  const size_t first = events_.size();
  append(expand({.name = "cycles", .best_precision = true}));
  if (is_accepted(events_[first].attribute)) return;

  log::verbose("no counter samples {} here; using cpu-clock", events_[first].name);
  events_.resize(first);
  append(expand({.name = "cpu-clock"}));
}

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

void Plan::add_scriptlet(const EventRequest& request, scriptlet::Installation& scriptlets) {
  check_scriptlet_request(request);
  // Before tracefs is opened, whose refusal would name only a part of what is needed.
  scriptlet::require_bpf_privilege();

  has_programs_ = true;
  const size_t first = scriptlets.sites().size();
  const u64 period = request.period.value_or(options_.period.value_or(1));
  const scriptlet::Scriptlet& added = scriptlets.add(request, period, tracefs());
  const size_t events_before = events_.size();
  for (const scriptlet::Program& program : added.programs()) {
    try {
      if (program.section.sampled) add_sampled(request, program);
    } catch (const Error& error) {
      throw error.within(added.describe(program));
    }
  }
  if (request.frequency && events_.size() == events_before) {
    throw Error::usage("the term `freq` cannot be applied to the scriptlet {}", request.name)
        .note("period=N samples one in N kept events");
  }

  for (size_t site = first; site < scriptlets.sites().size(); ++site) {
    if (options_.sampled_side != Side::both) {
      throw Error::usage("--all-user and --all-kernel cannot be applied to {}", request.name)
          .note("give the other events the modifier u or k");
    }
    const kernel::Tracepoint& tracepoint = scriptlets.sites()[site].tracepoint;
    EventRequest counted = request;
    counted.frequency.reset();
    events_.push_back(plan(counted, tracepoints_.emplace_back(tracepoint)));
    events_.back().site = site;
  }
  add_map_settings(request, added);
}

// The section's own terms come before those of the scriptlet.
void Plan::add_sampled(const EventRequest& request, const scriptlet::Program& program) {
  EventRequest sampled = *program.section.sampled;
  if (!sampled.period && !sampled.frequency) {
    sampled.period = request.period;
    sampled.frequency = request.frequency;
  }
  if (!sampled.label) sampled.label = request.label;
  sampled.cgroup = request.cgroup;

  Events events = expand(sampled);
  for (PlannedEvent& event : events) {
    if (is_bpf_output(event.attribute)) throw Error("bpf-output takes no samples of its own");
    event.program = &program;
  }
  append(std::move(events));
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
      append(expand({.name = "bpf-output", .label = map.name}));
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

  const auto has_a_rate = [](const PlannedEvent& event) {
    return !event.site && !is_bpf_output(event.attribute);
  };
  if (!options_.events.empty() && std::ranges::none_of(events_, has_a_rate)) {
    throw Error::usage("-F cannot be applied to a scriptlet or a probe")
        .note("-c N samples one in N kept events");
  }
  if (*options_.frequency > highest_frequency_ &&
      *options_.frequency != Options::highest_frequency) {
    if (options_.is_frequency_strict) {
      throw Error("{} Hz is above kernel.perf_event_max_sample_rate, which is {}",
                  *options_.frequency, highest_frequency_);
    }
    log::warning(
        "sampling at {} Hz, not {}: that is the limit in kernel.perf_event_max_sample_rate",
        highest_frequency_, *options_.frequency);
  }
}

// Readers would give a file's first sample all that was counted before that file.
void Plan::check_counters() const {
  if (options_.writes_series() &&
      std::ranges::any_of(options_.events, &EventRequest::reads_counters)) {
    throw Error::usage("the modifier `S` cannot be used with --overwrite or --switch-output");
  }
}

void Plan::log_events() const {
  perfdata::EventDescriptions described;
  for (const PlannedEvent& event : events_) {
    described.events.push_back({.attribute = event.attribute, .name = event.name});
    if (event.cpus == target_.cpus) continue;
    log::verbose("{} is only on CPUs {}", event.name, fmt::join(event.cpus, ","));
  }
  perfdata::Header header;
  header.set(std::move(described));
  log::verbose("{}", trim(views::event_descriptions_text(header)));
}

}  // namespace perflet::record
