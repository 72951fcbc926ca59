#include "record/finisher.h"

#include "record/marks.h"

namespace perflet::record {
namespace {

using namespace perfdata;

// A busy CPU's copies are at most 65 MB a second at the default rate, so the first of these covers
// reading a large binary's tables many times over.
constexpr size_t backlog_for_whole_copies = size_t{64} << 20;
constexpr size_t backlog_for_short_copies = size_t{128} << 20;

constexpr size_t short_copy = 2048;

bool needs_sorting(const Options& options) {
  return options.unwinds() || options.records_waits || options.writes_series();
}

}  // namespace

bool Finisher::is_needed(const Options& options) {
  return needs_sorting(options) || options.compression_level;
}

Finisher::Finisher(const Parts& parts)
    : parts_(parts),
      reader_(Input::of_records(std::bind_front(&Backlog::take, &backlog_),
                                parts.description.incoming()),
              needs_sorting(parts.plan.options()) ? Order::by_time : Order::as_written),
      machine_(reader_.header()) {
  const Options& options = parts.plan.options();
  if (options.unwinds()) {
    const stacks::NameOptions names{.held_file =
                                        std::bind_front(&MappedFiles::path_of, &parts.files)};
    passes_.emplace(reader_, machine_, names, true, std::nullopt);
  }
  if (parts.plan.waits()) {
    waits_.emplace(*parts.plan.waits(), parts.description, machine_,
                   std::bind_front(&Finisher::emit, this));
  }
  running_ = std::async(std::launch::async, &Finisher::run, this);
}

void Finisher::append(Bytes records) {
  if (!backlog_.add(records)) running_.get();
}

void Finisher::finish() {
  backlog_.close();
  running_.get();
  if (passes_) passes_->finish();
}

size_t Finisher::longest_copy() const {
  const size_t waiting = backlog_.size();
  if (!passes_ || waiting < backlog_for_whole_copies) return SIZE_MAX;
  return waiting < backlog_for_short_copies ? short_copy : sizeof(u64);
}

void Finisher::run() try {
  while (reader_.read([this](const Entry& entry) { take(entry); })) {
    feed_hooks();
    samples_ = emitted_samples_;
  }
  parts_.store.flush();
} catch (...) {
  backlog_.close();
  throw;
}

void Finisher::take(const Entry& entry) {
  const RecordType type = entry.record.type();
  if (type == RecordType::sample) return take_sample(entry);
  if (type == RecordType::finished_round) return end_round();
  if (type == mark_type) return take_mark(entry);
  if (waits_ && waits_->takes(entry)) return waits_->apply(entry, entry.record);

  if (passes_) passes_->apply(entry);
  if (passes_ || waits_) machine_.apply(entry.record, entry.time);
  if (waits_ && type == RecordType::exit) {
    waits_->end_thread(Fork::decode(entry.record).tid, entry.time);
  }
  emit(entry);
}

void Finisher::take_sample(const Entry& entry) {
  if (entry.event == Entry::no_event ||
      parts_.twins.is_spare(entry, reader_.events().layout(entry.event))) {
    return;
  }
  Entry finished = entry;
  if (passes_) finished.record = unwind(entry);
  if (waits_ && waits_->takes(entry)) return waits_->apply(entry, finished.record);

  if (waits_) waits_->count_cpu_time(entry);
  emit(finished);
  if (parts_.plan.events()[entry.event].switches_output) {
    if (waits_) waits_->split_at(entry.time);
    parts_.store.switch_output(entry.time);
  }
}

Record Finisher::unwind(const Entry& sample) {
  const Record unwound(passes_->rewrite(sample, sample.bytes()).data());
  if (const stacks::Stack& stack = passes_->latest_stack();
      stack.end == stacks::StackEnd::other_stack) {
    const size_t pid_at = reader_.events().layout(sample.event).offsets().tid;
    gaps_.fill(load<s32>(&sample.bytes()[pid_at]), stack.copy_end);
  }
  return unwound;
}

void Finisher::take_mark(const Entry& entry) {
  const Mark mark = mark_in(entry.record);
  if (waits_) {
    waits_->split_at(entry.time);
    if (mark != Mark::switch_output) waits_->set_recording(mark == Mark::resume);
  }
  if (mark == Mark::switch_output) parts_.store.switch_output(entry.time);
}

void Finisher::end_round() {
  if (!std::exchange(is_round_empty_, true)) {
    parts_.store.add({.record = Record(round_marker().data())});
  }
  parts_.store.flush();
  feed_hooks();
  if (parts_.hooks != nullptr) parts_.hooks->end_round(emitted_samples_);
}

void Finisher::feed_hooks() {
  if (parts_.hooks != nullptr) parts_.hooks->send(for_hooks_.bytes());
  for_hooks_.clear();
}

void Finisher::emit(const Entry& entry) {
  if (parts_.progress.room() == 0) return;

  is_round_empty_ = false;
  emitted_samples_ += entry.record.type() == RecordType::sample ? 1 : 0;
  parts_.store.add(entry);
  if (parts_.hooks != nullptr) for_hooks_.write_bytes(entry.bytes());
}

}  // namespace perflet::record
