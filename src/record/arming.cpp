#include "record/arming.h"

#include <set>

namespace perflet::record {
namespace {

using kernel::PerfEvent;
using kernel::Place;

// Tasks whose samples include their own counts must keep their own events.
constexpr u64 forbidding_swaps = PERF_SAMPLE_READ | PERF_SAMPLE_TID;

}  // namespace

Arming::Arming(std::vector<u32> types, const Target& target) : types_(std::move(types)) {
  if (types_.empty()) return;
  if (target.kind == Target::Kind::system) {
    arm({.cpu = target.cpus.front()}, {});
  } else {
    arm_threads(target);
  }
}

void Arming::arm_threads(const Target& target) {
  constexpr int most_passes = 10;

  // The waiting command is still a copy of perflet, which is spared by waiting for its exec.
  const perf_event_attr own{.enable_on_exec = target.kind == Target::Kind::command ? 1U : 0U};
  const bool must_watch = target.inherit && !kernel::can_read_inherited_counters();
  perf_event_attr inherited = own;
  inherited.inherit = 1;
  inherited.sample_type = must_watch ? 0 : forbidding_swaps;

  std::set<pid_t> armed;
  for (int pass = 0, before = -1; pass < most_passes && before != std::ssize(armed); ++pass) {
    before = static_cast<int>(armed.size());
    for (const pid_t tid : target.threads()) {
      if (!armed.insert(tid).second) continue;
      if (target.inherit) arm({.tid = tid}, inherited);

      // A task with an event that is not inherited has children that swap with nobody.
      if (must_watch || !target.inherit) arm({.tid = tid}, own);
    }
  }
  if (!must_watch) return;

  watch_.emplace(target, [this](pid_t pid, bool has_started) {
    descendants_.erase(pid);
    if (has_started) try_to_arm({.tid = pid}, {}, descendants_[pid]);
  });
}

bool Arming::try_to_arm(Place place, perf_event_attr attribute, Events& events) const {
  attribute.type = PERF_TYPE_TRACEPOINT;
  attribute.disabled = 1;
  for (const u32 type : types_) {
    attribute.config = type;
    auto event = PerfEvent::open(attribute, place);
    if (!event) return false;
    events.push_back(std::move(*event));
  }
  return true;
}

void Arming::arm(Place place, const perf_event_attr& attribute) {
  if (!try_to_arm(place, attribute, events_) && errno != ESRCH) {
    throw kernel::open_failure("the probes", attribute, place);
  }
}

}  // namespace perflet::record
