#include "record/recording.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "kernel/machine.h"
#include "perfdata/file_writer.h"
#include "perfdata/pipe_writer.h"
#include "record/attributes.h"
#include "record/initial_state.h"

namespace perflet::record {
namespace {

using perfdata::Header;

perfdata::CommandLine own_command_line() {
  const std::string text = read_file("/proc/self/cmdline");
  perfdata::CommandLine line;
  for (size_t at = 0; at < text.size(); at += line.words.back().size() + 1) {
    line.words.emplace_back(&text[at]);
  }
  return line;
}

// The sections that do not depend on what is recorded.
Header describe_surroundings(const Plan& plan) {
  Header header = kernel::describe_machine();
  header.set(perfdata::Version{fmt::format("perflet-{}", version())});
  header.set(own_command_line());
  if (plan.has_tracepoints()) header.set(plan.tracing_data());

  timespec resolution{};
  clock_getres(record_clock, &resolution);
  header.set(perfdata::ClockResolution{nanoseconds(resolution)});
  header.set(perfdata::ClockData{record_clock, now(CLOCK_REALTIME), now(record_clock)});
  return header;
}

void add_ids(const OpenEvents::Source& source, perfdata::Event& event) {
  for (const auto& descriptor : source.descriptors) event.ids.push_back(descriptor.id);
}

}  // namespace

Recording::Recording(const std::string& path, const Plan& plan, OpenEvents& events,
                     scriptlet::Installation& scriptlets, hooks::Runner* hooks)
    : plan_(plan),
      events_(events),
      scriptlets_(scriptlets),
      header_(describe_events(plan, events, scriptlets)),
      destination_(path),
      surroundings_(std::async(std::launch::async, describe_surroundings, std::cref(plan))),
      writer_(open_writer()),
      unwinding_(start_unwinding()),
      drain_(header_.events[0].attribute, StackTrimmer(events),
             KeptSamples(events.output(), scriptlets), files_, unwinding_ ? &held_ : nullptr,
             unwinding_ ? *unwinding_ : *writer_, hooks) {}

// A pipe's reader needs the names and formats before the samples.
std::unique_ptr<perfdata::Writer> Recording::open_writer() {
  if (!destination_.is_stream()) {
    return std::make_unique<perfdata::FileWriter>(destination_.file(), stored_header());
  }

  header_.set(perfdata::EventDescriptions{header_.events});
  header_.features.merge(surroundings_.get().features);
  return std::make_unique<perfdata::PipeWriter>(destination_.file(), stored_header());
}

std::unique_ptr<Unwinding> Recording::start_unwinding() {
  if (!plan_.options().unwinds()) return nullptr;
  if (surroundings_.valid()) header_.features.merge(surroundings_.get().features);
  return std::make_unique<Unwinding>(
      *writer_, header_,
      stacks::NameOptions{.held_file = std::bind_front(&HeldFiles::path_of, &held_)});
}

Header Recording::stored_header() const {
  Header header = header_;
  if (plan_.options().unwinds()) inject::ChainConversion::describe(header);
  return header;
}

void Recording::drain() {
  if (unwinding_) drain_.stacks().limit_to(unwinding_->longest_copy());
  if (!drain_.run(events_.rings()) && unwinding_) unwinding_->note_empty_pass();
}

void Recording::finish_unwinding() {
  unwinding_->finish(header_);
  if (const u64 count = drain_.stacks().cut_count()) {
    log::warning("kept only the top of {}, since they came faster than they were unwound",
                 count_of(count, "stack"));
  }
}

void Recording::publish() {
  if (!std::exchange(is_published_, true)) destination_.publish();
}

Header describe_events(const Plan& plan, const OpenEvents& events,
                       const scriptlet::Installation& scriptlets) {
  Header header;
  for (size_t index = 0; const PlannedEvent& planned : plan.events()) {
    const OpenEvents::Source& source = events.source(index++);
    perfdata::Event& event = header.events.emplace_back(
        perfdata::Event{.attribute = source.attribute, .name = source.name});
    add_ids(source, event);
    if (planned.site) event.ids.push_back(scriptlets.id_of(*planned.site));
    if (planned.site == 0) add_ids(events.output(), event);
  }
  add_ids(events.tracking(), header.events[0]);
  add_tracking(header.events[0].attribute);
  return header;
}

void Recording::write_initial_state(const Target& target) {
  perfdata::RecordBuffer records(header_.events[0].attribute);
  records.add(events_.id_index());
  if (plan_.samples_kernel()) describe_kernel_code(records);
  const bool tracks_data = events_.tracking().attribute.mmap_data != 0;
  describe_target(target,
                  tracks_data ? kernel::Mappings::also_of_files : kernel::Mappings::executable,
                  records, files_);
  records.add(perfdata::FinishedInit{});
  drain_.append_initial({records.bytes().begin(), records.bytes().end()});
}

// A ring tells of a loss only when it next has room, and not whose it was. These counts are exact.
u64 Recording::write_losses() {
  u64 total = 0;
  for (size_t index = 0; index < header_.events.size(); ++index) {
    const std::optional<size_t> site = plan_.events()[index].site;
    const u64 lost = site ? scriptlets_.runtime().lost(*site) : events_.source(index).lost();
    if (lost == 0) continue;

    const perfdata::Event& event = header_.events[index];
    perfdata::RecordBuffer record(event.attribute);
    record.add(perfdata::LostSamples{lost}, {.id = event.ids.front()});
    writer_->append(record.bytes());
    log::verbose("{}: lost {}", event.name, count_of(lost, "sample"));
    total += lost;
  }

  if (const u64 lost = events_.tracking().lost()) {
    log::warning("lost {} about tasks and mappings, so some names may be missing",
                 count_of(lost, "record"));
  }
  const bool is_counted = kernel::counts_losses(events_.tracking().attribute);
  return is_counted ? total : std::max(total, drain_.totals().lost_records);
}

Summary Recording::finish() {
  drain();
  if (unwinding_) finish_unwinding();
  const u64 lost = write_losses();
  const Drain::Totals& totals = drain_.totals();

  header_.set(perfdata::EventDescriptions{header_.events});
  header_.set(files_.build_ids());
  if (totals.samples > 0) {
    header_.set(perfdata::SampleTime{totals.first_sample_time, totals.last_sample_time});
  }
  if (surroundings_.valid()) header_.features.merge(surroundings_.get().features);
  writer_->finish(stored_header());
  if (unwinding_ && plan_.options().caches_binaries) held_.cache(unwinding_->origins_hit());
  scriptlets_.report(drain_.kept().durations());
  return {.samples = totals.samples,
          .lost_samples = lost,
          .found_a_ring_full = totals.found_a_ring_full,
          .file_size = writer_->size()};
}

}  // namespace perflet::record
