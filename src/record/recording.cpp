#include "record/recording.h"

#include <memory>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "kernel/cpus.h"
#include "record/initial_state.h"
#include "record/series.h"
#include "record/sleepers.h"

namespace perflet::record {

Recording::Recording(const Plan& plan, const Description& description, OpenEvents& events,
                     scriptlet::Installation& scriptlets, hooks::Runner* hooks)
    : plan_(plan),
      incoming_(description.incoming()),
      events_(events),
      scriptlets_(scriptlets),
      hooks_(hooks),
      files_(plan.options().clock),
      twins_(plan, events),
      losses_(plan, events, scriptlets, twins_),
      progress_{plan.options().largest_size.value_or(UINT64_MAX)},
      store_(open_store(description.stored())),
      drain_(incoming_, KeptSamples(events, scriptlets),
             plan.options().stores_build_ids ? &files_ : nullptr,
             file_ != nullptr ? &file_->tally() : nullptr, progress_,
             std::bind_front(&Recording::append, this)) {
  if (file_ == nullptr) {
    finisher_.emplace(
        Finisher::Parts{plan, description, files_, twins_, *store_, progress_, hooks});
  }
  if (plan.waits() || !events.shallow_output().descriptors.empty() ||
      std::ranges::any_of(plan.events(), &PlannedEvent::has_twin)) {
    drain_.ignore_losses_of_stacks();
  }
}

std::unique_ptr<Store> Recording::open_store(const perfdata::Header& header) {
  const Options& options = plan_.options();
  const RecordingFile::Sources sources{options, header, files_, losses_, progress_};
  if (options.writes_series()) return std::make_unique<Series>(sources);

  auto file = std::make_unique<RecordingFile>(sources);
  if (!Finisher::is_needed(options)) file_ = file.get();
  return file;
}

void Recording::write_initial_state(const Target& target, u64 time) {
  perfdata::RecordBuffer records(incoming_.events[0].attribute);
  records.add(events_.id_index());
  if (plan_.samples_kernel()) describe_kernel_code(records);
  describe_target(target, plan_, records);
  records.add(perfdata::FinishedInit{});
  drain_.append_initial({records.bytes().begin(), records.bytes().end()});

  if (plan_.waits() && target.kind != Target::Kind::command) {
    append(describe_sleepers(scriptlets_.runtime().sleepers(), *plan_.waits(), incoming_, time));
  }
}

void Recording::publish() {
  if (!std::exchange(is_published_, true)) store_->publish();
}

void Recording::append(Bytes records) {
  if (records.empty()) return;
  if (finisher_) return finisher_->append(records);
  file_->append(records);
  if (hooks_ != nullptr) hooks_->send(records);
}

void Recording::drain() {
  if (finisher_) {
    drain_.stacks().limit_to(finisher_->longest_copy());
    drain_.run(events_.rings());
    respond_to_pressure();
    return finisher_->append(perfdata::round_marker());
  }
  if (drain_.run(events_.rings())) file_->append(perfdata::round_marker());
  if (hooks_ != nullptr) hooks_->end_round(samples());
}

void Recording::respond_to_pressure() {
  constexpr u64 relief_ns = 2'000'000'000;

  const u64 time = now(CLOCK_MONOTONIC);
  if (drain_.take_pressure()) {
    if (relieved_until_ == 0) was_relieved_ |= events_.set_relieved(true);
    relieved_until_ = time + relief_ns;
  } else if (relieved_until_ != 0 && time > relieved_until_) {
    events_.set_relieved(false);
    relieved_until_ = 0;
  }
}

void Recording::mark(Mark mark, u64 time) {
  if (!finisher_) return;
  perfdata::RecordBuffer record(incoming_.events[0].attribute);
  add_mark(record, mark, time);
  finisher_->append(record.bytes());
}

void Recording::warn_of_gaps() {
  if (was_relieved_) {
    log::warning(
        "gave up the depth of stacks beyond 8 kB for a while, since a ring buffer was full");
  }
  if (const u64 count = drain_.stacks().cut_count() + losses_.kept_shallow()) {
    log::warning("gave up the depth of {}, which came faster than they could be taken",
                 count_of(count, "stack"));
  }
  if (const u64 lost =
          plan_.waits() ? events_.switches().lost() + events_.source(plan_.waits()->wakeups).lost()
                        : 0) {
    log::warning("lost {} about switches, so some waits are missing or wrong",
                 count_of(lost, "record"));
  }
  if (const u64 count = drain_.throttlings()) {
    log::warning(
        "the kernel throttled sampling {}, and does not count the samples that it skipped\n"
        "  lower the rate, or raise kernel.perf_event_max_sample_rate",
        count_of(count, "time"));
  }
  if (const u64 lost = events_.tracking().lost()) {
    log::warning("lost {} about tasks and mappings, so some names may be missing",
                 count_of(lost, "record"));
  }
}

// Events and rings are per CPU, and were opened for those that were online.
void Recording::warn_of_new_cpus() const {
  std::vector<int> added;
  std::ranges::set_difference(kernel::online_cpus(), events_.cpus(), std::back_inserter(added));
  if (added.empty() || !plan_.options().cpus.empty()) return;
  log::warning("CPU {} came online after the start, so what ran there is not recorded",
               joined(added, ", "));
}

Summary Recording::finish() {
  drain();
  if (finisher_) finisher_->finish();
  Summary summary{store_->finish()};
  warn_of_gaps();
  warn_of_new_cpus();
  scriptlets_.report(drain_.kept().durations());

  const bool is_counted = kernel::counts_losses(events_.tracking().attribute);
  summary.lost_samples = std::max(progress_.lost_samples.load(), is_counted ? 0 : lost_records());
  summary.all_samples =
      plan_.options().writes_series() ? samples() - progress_.unwritten_samples : summary.samples;
  summary.found_a_ring_full = drain_.found_a_ring_full();
  return summary;
}

}  // namespace perflet::record
