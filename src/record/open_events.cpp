#include "record/open_events.h"

#include <poll.h>

#include <algorithm>
#include <ranges>

#include "base/clock.h"
#include "base/log.h"
#include "kernel/cpus.h"
#include "record/attributes.h"

namespace perflet::record {
namespace {

using kernel::PerfEvent;
using kernel::Place;
using Source = OpenEvents::Source;

// Does nothing if the thread has gone.
void open(Source& source, Place place, const PerfEvent* leader = nullptr) {
  auto event = PerfEvent::open(source.attribute, place, leader);
  if (!event && errno == EINVAL && source.descriptors.empty() &&
      kernel::counts_losses(source.attribute)) {
    source.attribute.read_format &= ~u64{PERF_FORMAT_LOST};
    event = PerfEvent::open(source.attribute, place, leader);
  }
  if (!event && errno == ESRCH) return;
  if (!event) {
    const bool may_be_the_group = leader != nullptr && errno == EINVAL;
    throw kernel::open_failure(source.name, source.attribute, place)
        .note("{}",
              may_be_the_group ? "a group's events must all fit the counters of one PMU" : "");
  }

  if (!source.filter.empty() && !event->set_filter(source.filter)) {
    throw Error("the kernel does not accept the filter `{}` for {}", source.filter, source.name)
        .note("a filter compares the tracepoint's fields, as in 'ret < 0 && comm ~ \"cc*\"'");
  }
  if (source.program != nullptr) event->set_program(source.program->attached_fd());
  const u64 id = event->id();
  source.descriptors.push_back({std::move(*event), place, id});
}

// Does nothing if the thread had gone before the leader was opened.
void open_member(Source& source, Place place, const Source& leader) {
  for (const auto& descriptor : std::views::reverse(leader.descriptors)) {
    if (descriptor.place.tid != place.tid) return;
    if (descriptor.place.cpu == place.cpu) return open(source, place, &descriptor.event);
  }
}

void set_enabled(const Source& source, bool is_on) {
  for (const auto& descriptor : source.descriptors) {
    is_on ? descriptor.event.enable() : descriptor.event.disable();
  }
}

}  // namespace

u64 Source::lost() const {
  u64 total = 0;
  if (!kernel::counts_losses(attribute)) return total;
  for (const Descriptor& descriptor : descriptors) total += descriptor.event.lost();
  return total;
}

OpenEvents::OpenEvents(const Plan& plan, const Target& target)
    : cpus_(kernel::online_cpus()),
      first_of_waits_(plan.waits() ? plan.waits()->departures : plan.events().size()) {
  open_threads(plan, target);
  if (tracking_.descriptors.empty()) throw Error("what was to be recorded has exited");
  open_outputs(plan, target);
  connect_rings(plan);
}

void OpenEvents::open_outputs(const Plan& plan, const Target& target) {
  const auto open_on_each_cpu = [&](Source& source) {
    for (const int cpu : target.cpus) open(source, {.cpu = cpu});
  };
  for (Event& event : events_) {
    if (perfdata::is_bpf_output(event.source.attribute)) open_on_each_cpu(event.source);
  }

  const auto site =
      std::ranges::find_if(plan.events(), [](const auto& event) { return event.site.has_value(); });
  if (site == plan.events().end()) return;
  output_ = {.name = site->name, .attribute = output_attribute(site->attribute)};
  open_on_each_cpu(output_);

  if (!plan.options().unwinds()) return;
  shallow_output_ = {
      .name = site->name, .attribute = shallow_attribute(output_.attribute), .is_shallow = true};
  open_on_each_cpu(shallow_output_);
}

// A thread that starts meanwhile may have inherited all of the events, some, or none, and there is
// no telling which. So the work is repeated until a pass sees no new thread.
void OpenEvents::open_threads(const Plan& plan, const Target& target) {
  constexpr int most_passes = 50;

  std::vector<pid_t> threads = target.threads();
  for (int pass = 1;; ++pass) {
    // Closing a tracepoint's last event is slow, so the old ones stay until the new are open.
    const std::vector<Event> previous = std::exchange(events_, {});
    const PlannedEvent& first = plan.events().front();
    tracking_ = {.name = first.name,
                 .attribute = tracking_attribute(first.attribute, plan.options(), target,
                                                 plan.stores_stack_copies())};
    switches_ = {.name = first.name,
                 .attribute = switching_attribute(plan.events().back().attribute, target)};
    for (const PlannedEvent& event : plan.events()) {
      events_.push_back(
          {.source = {event.name, event.attribute, event.filter, event.program, event.is_member},
           .twin = {.name = event.name,
                    .attribute = shallow_attribute(event.attribute),
                    .filter = event.filter,
                    .is_shallow = true},
           .relief = {event.name, relief_attribute(event.attribute), "", event.program},
           .is_on = !plan.options().delays});
    }

    for (const pid_t tid : threads) {
      open_thread(tid, plan);
      open_tracking(tid, target);
      for (const int cpu : plan.waits() ? cpus_ : std::vector<int>()) open(switches_, {tid, cpu});
    }

    const std::vector<pid_t> opened = std::exchange(threads, target.threads());
    if (std::ranges::includes(opened, threads)) return;
    if (pass == most_passes) {
      log::warning("threads are starting faster than events can be opened; some may be missed");
      return;
    }
  }
}

void OpenEvents::open_thread(pid_t tid, const Plan& plan) {
  size_t leader = 0;
  for (size_t event = 0; event < events_.size(); ++event) {
    const PlannedEvent& planned = plan.events()[event];
    if (planned.site || perfdata::is_bpf_output(planned.attribute)) continue;
    if (!planned.is_member) leader = event;

    auto& [source, twin, relief, is_on] = events_[event];
    for (const int cpu : planned.cpus) {
      const Place place{tid, cpu, planned.cgroup};
      // The kernel gives a hit to the later of two events first.
      if (planned.has_twin) open(twin, place);
      if (planned.has_relief) open(relief, place);
      planned.is_member ? open_member(source, place, events_[leader].source) : open(source, place);
    }
  }
}

// A task's mappings matter wherever it made them, but its switches only on the recorded CPUs.
void OpenEvents::open_tracking(pid_t tid, const Target& target) {
  const bool tracks_switches = tracking_.attribute.context_switch != 0;
  for (const int cpu : cpus_) {
    tracking_.attribute.context_switch =
        tracks_switches && std::ranges::binary_search(target.cpus, cpu) ? 1 : 0;
    open(tracking_, {tid, cpu});
  }
  tracking_.attribute.context_switch = tracks_switches ? 1 : 0;
}

void OpenEvents::connect_rings(const Plan& plan) {
  rings_.emplace(cpus_, plan);
  for (const Source* source : all_sources()) {
    const bool is_for_stacks = source->attribute.sample_stack_user != 0 && !source->is_shallow;
    for (const Descriptor& descriptor : source->descriptors) {
      rings_->connect(descriptor.event, descriptor.place.cpu, is_for_stacks);
    }
  }
}

std::vector<const Source*> OpenEvents::all_sources() const {
  std::vector<const Source*> all{&output_, &shallow_output_, &switches_};
  for (const Event& event : events_) {
    all.insert(all.end(), {&event.source, &event.twin, &event.relief});
  }
  all.push_back(&tracking_);
  return all;
}

perfdata::IdIndex OpenEvents::id_index() const {
  perfdata::IdIndex index;
  for (const Source* source : all_sources()) {
    for (const auto& [event, place, id] : source->descriptors) {
      index.entries.push_back({id, rings_->index_of(place.cpu), place.cpu, place.tid});
    }
  }
  return index;
}

void OpenEvents::enable_tracking() const {
  set_enabled(tracking_, true);
  set_enabled(switches_, true);
  for (const Event& event : std::span(events_).subspan(first_of_waits_)) {
    set_enabled(event.source, true);
  }
}

void OpenEvents::set_sampling(bool is_on) {
  // A group goes on and off with its leader, all at once.
  for (size_t event = 0; event < first_of_waits_; ++event) {
    if (!events_[event].source.is_member) set_sampling(event, is_on);
  }
}

void OpenEvents::set_sampling(size_t event, bool is_on) {
  events_[event].is_on = is_on;
  apply_state(events_[event]);
  changed_at_ = now(CLOCK_MONOTONIC);
}

// A twin counts the hits, and so is on for all that the other sees.
void OpenEvents::apply_state(const Event& event) const {
  const bool uses_relief = is_relieved_ && !event.relief.descriptors.empty();
  const Source& in_use = uses_relief ? event.relief : event.source;
  set_enabled(uses_relief ? event.source : event.relief, false);
  set_enabled(event.is_on ? event.twin : in_use, event.is_on);
  set_enabled(event.is_on ? in_use : event.twin, event.is_on);
}

bool OpenEvents::set_relieved(bool is_relieved) {
  is_relieved_ = is_relieved;
  bool has_any = false;
  for (size_t event = 0; event < events_.size(); ++event) {
    if (events_[event].relief.descriptors.empty() || !events_[event].is_on) continue;
    set_sampling(event, true);
    has_any = true;
  }
  return has_any;
}

void OpenEvents::repeat_changes() {
  constexpr u64 longest_fork_ns = 20'000'000;
  if (!changed_at_ || now(CLOCK_MONOTONIC) < *changed_at_ + longest_fork_ns) return;
  changed_at_.reset();
  for (const Event& event : std::span(events_).first(first_of_waits_)) {
    if (!event.source.is_member) apply_state(event);
  }
}

void OpenEvents::disable() const {
  for (const Source* source : all_sources()) set_enabled(*source, false);
}

// Such an event hangs up.
bool OpenEvents::has_outlived_its_tasks() {
  for (; ended_count_ < tracking_.descriptors.size(); ++ended_count_) {
    pollfd request{.fd = tracking_.descriptors[ended_count_].event.fd()};
    poll(&request, 1, 0);
    if ((request.revents & POLLHUP) == 0) return false;
  }
  return true;
}

std::vector<int> OpenEvents::tracepoint_descriptors() const {
  std::vector<int> descriptors;
  for (const auto& [source, twin, relief, is_on] : events_) {
    if (source.attribute.type != PERF_TYPE_TRACEPOINT || source.descriptors.empty()) continue;
    descriptors.push_back(source.descriptors.front().event.fd());
  }
  return descriptors;
}

}  // namespace perflet::record
