#include "scriptlet/probe_report.h"

#include <cmath>
#include <numeric>

#include "base/log.h"
#include "base/text.h"
#include "kernel/trap_cost.h"

namespace perflet::scriptlet {
namespace {

double total_cost(const ProbeCounts& counts, bool is_in_kernel) {
  const auto traps = static_cast<double>(counts.plain_traps + counts.stepped_traps);
  if (is_in_kernel) return traps * kernel::TrapCost::in_kernel;

  static const kernel::TrapCost cost = kernel::TrapCost::measure();
  return traps * cost.breakpoint + static_cast<double>(counts.stepped_traps) * cost.step;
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
        "{}: {} left by a tail call that cannot be followed, and had no result or duration then",
        name, count_of(counts.escapes, "call"));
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
  if (counts.hits == 0) return log::info("{}: 0 hits", name);

  const double total = total_cost(counts, events.probe().is_in_kernel());
  const double each = total / static_cast<double>(counts.hits);
  if (const auto usual = durations.median(); usual && *usual < close * each) {
    log::warning(
        "{}: the durations, mostly near {}, are close to the probe's own cost of {} for each call",
        name, time_in_words(*usual), time_in_words(each));
  }
  log::info("{}: {}, which cost about {} ({} each)", name, count_of(counts.hits, "hit"),
            time_in_words(total), time_in_words(each));
}

}  // namespace perflet::scriptlet
