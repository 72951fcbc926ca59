#include "perfdata/time_sorter.h"

namespace perflet::perfdata {

void TimeSorter::finish_round() {
  close_run();
  limit_ = std::exchange(latest_at_last_round_, latest_time_);
}

void TimeSorter::finish() {
  close_run();
  limit_ = std::numeric_limits<u64>::max();
}

void TimeSorter::release(const EventIndex& events, Batch& batch) {
  while (!batch.is_full() && !heap_.empty() && heap_.front().next.time <= limit_) {
    std::ranges::pop_heap(heap_, is_later);
    const Run* rival = heap_.size() > 1 ? &heap_.front() : nullptr;
    if (release_from(heap_.back(), rival, events, batch)) {
      std::ranges::push_heap(heap_, is_later);
    } else {
      heap_.pop_back();
    }
  }
}

void TimeSorter::start_run(const Entry& first, const SharedChunk& chunk) {
  close_run();
  const Bytes bytes = first.record.bytes();
  open_ = {
      .next = first, .end = bytes.data() + bytes.size(), .sequence = ++run_count_, .chunk = chunk};
}

void TimeSorter::close_run() {
  if (open_.end == nullptr) return;
  heap_.push_back(std::exchange(open_, {}));
  std::ranges::push_heap(heap_, is_later);
}

// Stays with one run for as long as it leads. Returns whether any of it is left.
bool TimeSorter::release_from(Run& run, const Run* rival, const EventIndex& events, Batch& batch) {
  batch.hold(run.chunk);
  do {
    late_count_ += run.next.time < released_time_ ? 1 : 0;
    released_time_ = std::max(released_time_, run.next.time);
    batch.entries.push_back(run.next);

    const Record& record = run.next.record;
    const std::byte* following = record.bytes().data() + record.size();
    if (following == run.end) return false;
    run.next = {.record = Record(following, record.order())};
    events.identify(run.next);
  } while (!batch.is_full() && run.next.time <= limit_ &&
           (rival == nullptr || is_later(*rival, run)));
  return true;
}

}  // namespace perflet::perfdata
