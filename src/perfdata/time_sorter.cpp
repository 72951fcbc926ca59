#include "perfdata/time_sorter.h"

#include <memory>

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
  while (!batch.is_full() && !heap_.empty() && heap_.front().time <= limit_) {
    Turn& first = heap_.front();
    Run& run = *first.run;
    late_count_ += first.time < released_time_ ? 1 : 0;
    released_time_ = std::max(released_time_, first.time);
    batch.hold(run.chunk);
    batch.entries.push_back(run.next);

    const Record& record = run.next.record;
    const std::byte* following = record.bytes().data() + record.size();
    if (following == run.end) {
      first = std::move(heap_.back());
      heap_.pop_back();
    } else {
      // A round's records have long left the cache.
      __builtin_prefetch(following + 1024);
      run.next = {.record = Record(following, record.order())};
      events.identify(run.next);
      first.time = run.next.time;
    }
    sink_first();
  }
}

void TimeSorter::start_run(const Entry& first, const SharedChunk& chunk) {
  close_run();
  const Bytes bytes = first.record.bytes();
  open_ = {.next = first, .end = bytes.data() + bytes.size(), .chunk = chunk};
}

void TimeSorter::close_run() {
  if (open_.end == nullptr) return;
  heap_.push_back({open_.next.time, ++run_count_, std::make_unique<Run>(std::exchange(open_, {}))});
  std::ranges::push_heap(heap_, [](const Turn& a, const Turn& b) { return b.is_before(a); });
}

// Popping and pushing would take it to the bottom, though it mostly stays at or near the top.
inline void TimeSorter::sink_first() {
  for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1].is_before(heap_[child])) ++child;
    if (heap_[at].is_before(heap_[child])) return;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace perflet::perfdata
