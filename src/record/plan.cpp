#include "record/plan.h"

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
#include "views/event_text.h"

namespace perflet::record {
namespace {

using kernel::EventRequest;

void check_branch_stacks(std::span<const PlannedEvent> events) {
  for (const PlannedEvent& event : events) {
    const u32 type = event.attribute.type;
    if ((event.attribute.sample_type & PERF_SAMPLE_BRANCH_STACK) == 0) continue;
    if (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT) continue;
    throw Error("`--call-graph lbr` needs a hardware event, and {} is not one", event.name)
        .note("`--call-graph dwarf` works with every event");
  }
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

void Plan::check_frequency() const {
  if (!options_.frequency) return;

  const auto has_a_rate = [](const PlannedEvent& event) {
    return !event.site && !perfdata::is_bpf_output(event.attribute);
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
    log::verbose("{} is only on CPUs {}", event.name, joined(event.cpus, ","));
  }
  perfdata::Header header;
  header.set(std::move(described));
  log::verbose("{}", trim(views::event_descriptions_text(header)));
}

}  // namespace perflet::record
