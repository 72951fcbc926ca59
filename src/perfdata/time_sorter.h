#pragma once

#include <algorithm>
#include <vector>

#include "perfdata/event_index.h"

namespace perflet::perfdata {

// Puts kernel records in time order; those of equal time stay in the order they were added.
//
// A recording is a series of drained ring buffers, each already sorted. So what is queued is not
// records but runs of them, as ranges of bytes, and sorting is a merge of a few long runs.
class TimeSorter {
 public:
  // `entry` has a time, and is one of those in `batch`.
  void add(const Entry& entry, const Batch& batch) {
    const Bytes bytes = entry.record.bytes();
    if (bytes.data() == open_.end && entry.time >= last_time_) [[likely]] {
      open_.end += bytes.size();
    } else {
      start_run(entry, batch.chunk_of(entry));
    }
    last_time_ = entry.time;
    latest_time_ = std::max(latest_time_, entry.time);
  }

  // Every ring has been drained since the last round, so nothing older than that is to come.
  void finish_round();

  void finish();

  // Moves the records whose turn has come into `batch`, until it is full.
  void release(const EventIndex& events, Batch& batch);

  // How many records came after a later one had been released.
  u64 late_count() const { return late_count_; }

 private:
  struct Run {
    Entry next;
    const std::byte* end = nullptr;
    SharedChunk chunk;
  };

  // Small, since runs from several CPUs can change places at every record.
  struct Turn {
    bool is_before(const Turn& other) const {
      return std::tie(time, sequence) < std::tie(other.time, other.sequence);
    }

    u64 time;
    u64 sequence;
    std::unique_ptr<Run> run;
  };

  void start_run(const Entry& first, const SharedChunk& chunk);
  void close_run();
  void sink_first();

  Run open_;
  std::vector<Turn> heap_;
  u64 run_count_ = 0;
  u64 last_time_ = 0;
  u64 latest_time_ = 0;
  u64 latest_at_last_round_ = 0;
  u64 limit_ = 0;
  u64 released_time_ = 0;
  u64 late_count_ = 0;
};

}  // namespace perflet::perfdata
