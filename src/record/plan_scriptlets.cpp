// The part of a Plan that comes from scriptlets and probes.
#include <algorithm>

#include "record/attributes.h"
#include "record/plan.h"

namespace perflet::record {
namespace {

using kernel::EventRequest;

// The kernel applies none of these to the samples that a program sends.
void check_scriptlet_request(const EventRequest& request) {
  const auto refuse = [&](std::string_view what, std::string_view instead) {
    throw Error::usage("{} cannot be applied to the scriptlet {}", what, request.name)
        .note("{}", instead);
  };
  if (request.kind == EventRequest::Kind::probe) return;
  if (!request.filter.empty()) refuse("--filter", "write the condition in the scriptlet");
  if (request.has_modifiers()) {
    refuse(formatted("the modifier in `{}`", request.suffix),
           "write the condition in the scriptlet");
  }
  if (request.inherit) refuse("the term `inherit`", "--no-inherit applies to all events");
  if (request.stacks || request.stack_size || request.max_stack) {
    refuse("a term about stacks", "-g and --call-graph apply to all events");
  }
}

}  // namespace

void Plan::add_scriptlet(const EventRequest& request, scriptlet::Installation& scriptlets) {
  check_scriptlet_request(request);
  // Before tracefs is opened, whose refusal would name only a part of what is needed.
  scriptlet::require_bpf_privilege(request.kind == EventRequest::Kind::probe ? "set a probe"
                                                                             : "load a scriptlet");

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
    if (perfdata::is_bpf_output(event.attribute)) {
      throw Error("bpf-output takes no samples of its own");
    }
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
        std::ranges::contains(request.map_terms, map.name, &kernel::MapTerm::map)) {
      continue;
    }
    if (!std::ranges::contains(events_, map.name, &PlannedEvent::name)) {
      append(expand({.name = "bpf-output", .label = map.name}));
    }
    map_settings_.push_back(
        {&scriptlet, {.map = map.name, .event = map.name}, find_output(map.name)});
  }
}

size_t Plan::find_output(const std::string& name) const {
  const auto found = std::ranges::find(events_, name, &PlannedEvent::name);
  if (found == events_.end() || !perfdata::is_bpf_output(found->attribute)) {
    throw Error("`{}` is not a bpf-output event of an earlier -e", name)
        .note("name one with -e bpf-output/name={}/", name);
  }
  return found - events_.begin();
}

}  // namespace perflet::record
