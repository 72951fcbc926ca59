#include "scriptlet/probe_report.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/log.h"
#include "base/text.h"
#include "kernel/trap_cost.h"

namespace perflet::scriptlet {
namespace {

// In nanoseconds.
struct Cost {
  double of_hits = 0;

  // Traps that neither started nor ended a call, such as another's return from a shared function.
  u64 strays = 0;
  double of_strays = 0;
};

Cost cost_of(const ProbeCounts& counts, bool is_in_kernel) {
  const u64 traps = counts.plain_traps + counts.stepped_traps;
  if (traps == 0) return {};

  // A borrowed trap only runs the programs once more, as a kprobe does.
  const auto times = [](u64 count, double each) { return static_cast<double>(count) * each; };
  double total = times(is_in_kernel ? traps : counts.borrowed_traps, kernel::TrapCost::in_kernel);
  if (!is_in_kernel) {
    static const kernel::TrapCost cost = kernel::TrapCost::measure();
    total += times(traps, cost.breakpoint) + times(counts.stepped_traps, cost.step);
  }

  const u64 useful = std::min(traps, counts.hits + counts.entries);
  const double average = total / static_cast<double>(traps);
  return {times(useful, average), traps - useful, times(traps - useful, average)};
}

void warn_of_gaps(const ProbeEvents& events, const ProbeCounts& counts) {
  const std::string name = events.tracepoint().name();
  for (const ProbeRecord::Slot& slot : events.record().slots()) {
    if (const u64 failures = counts.failed_reads[slot.index]) {
      log::warning("{}: {} of `{}` failed", name, count_of(failures, "read"), slot.field.name);
    }
  }
  if (counts.entries > counts.hits) {
    log::info("{}: {} had not returned by the end, or ended in an exception, a longjmp or an exit",
              name, count_of(counts.entries - counts.hits, "call"));
  }
  if (counts.escapes > 0) {
    log::warning(
        "{}: {} left by a tail call that was not followed, and lacked a result or duration", name,
        count_of(counts.escapes, "call"));
  }
  if (counts.dropped > 0) {
    log::warning("{}: missed {} for lack of memory in the kernel", name,
                 count_of(counts.dropped, "hit"));
  }
  if (const u64 missed = events.missed_by_kernel()) {
    log::warning(
        "{}: the kernel skipped {}, in any task, inside other probes or for too many running calls",
        name, count_of(missed, "hit"));
  }
}

}  // namespace

std::optional<double> Durations::median() const {
  const u64 total = std::reduce(by_width_.begin(), by_width_.end());
  u64 passed = 0;
  for (int width = 0; const u64 count : by_width_) {
    passed += count;
    if (2 * passed > total) return std::ldexp(0.75, width);
    ++width;
  }
  return std::nullopt;
}

void report(const ProbeEvents& events, const Durations& durations) {
  // A duration is then at least a tenth the probe's own.
  constexpr double close = 5;

  const std::string name = events.tracepoint().name();
  const ProbeCounts counts = events.counts();
  warn_of_gaps(events, counts);

  const probe::Spec& spec = events.probe().spec;
  const Cost cost = cost_of(counts, events.probe().is_in_kernel());
  std::string line = count_of(counts.hits, "hit");
  if (counts.hits > 0) {
    const double each = cost.of_hits / static_cast<double>(std::max(counts.hits, counts.entries));
    const std::optional<double> usual = durations.median();
    if (usual && *usual < close * each && (spec.is_one_liner || spec.needs_duration())) {
      log::warning(
          "{}: the durations, mostly near {}, are close to the probe's own cost of {} for each "
          "call",
          name, time_in_words(*usual), time_in_words(each));
    }
    line += formatted(", which cost about {} ({} each)", time_in_words(cost.of_hits),
                      time_in_words(each));
  }
  if (cost.strays > 0) {
    line += formatted(", and {} with no hit, which cost about {}", count_of(cost.strays, "trap"),
                      time_in_words(cost.of_strays));
  }
  if (counts.hits == 0 && spec.is_one_liner && !events.probe().is_in_kernel()) {
    line += "\n  it must be in the very file that is running, and -p leaves out earlier children";
  }
  log::info("{}: {}", name, line);
}

}  // namespace perflet::scriptlet
