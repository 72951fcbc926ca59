#include "record/losses.h"

namespace perflet::record {
namespace {

u64 excess(u64 count, u64 over) {
  return count - std::min(count, over);
}

}  // namespace

std::vector<u64> Losses::take_new() {
  std::vector<u64> counts(taken_.size());
  for (size_t event = 0; event < counts.size(); ++event) {
    counts[event] = excess(lost(event), taken_[event]);
    taken_[event] += counts[event];
  }
  return counts;
}

u64 Losses::lost(size_t event) const {
  const PlannedEvent& planned = plan_.events()[event];
  if (planned.site) return scriptlets_.runtime().lost(*planned.site);
  if (planned.has_twin) return excess(events_.twin(event).lost(), twins_.unpaired(event));

  // What these two lose are parts of waits, and not samples.
  if (plan_.waits() && event >= plan_.waits()->departures) return 0;
  return events_.source(event).lost() + events_.relief(event).lost();
}

u64 Losses::kept_shallow() const {
  u64 count = twins_.stand_ins();
  if (!events_.shallow_output().descriptors.empty()) {
    count += excess(events_.output().lost(), events_.shallow_output().lost());
  }
  if (plan_.waits()) count += events_.source(plan_.waits()->departures).lost();
  return count;
}

}  // namespace perflet::record
