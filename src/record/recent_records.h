#pragma once

#include "perfdata/event_index.h"
#include "record/task_state.h"

namespace perflet::record {

// The flight recorder's memory: each CPU's latest records, and what it takes to explain them.
class RecentRecords {
 public:
  // `stored` describes the records.
  RecentRecords(const perfdata::Header& stored, size_t size_for_each_cpu);

  // In the order of time.
  void add(const perfdata::Entry& entry);

  // As it was before the first of `entries`.
  const TaskState& state() const { return state_; }

  // In the order of time. Valid until the next `add`.
  std::vector<perfdata::Entry> entries();

 private:
  // Records in the order of time, each after its time and its event.
  class Queue {
   public:
    void push(const perfdata::Entry& entry);
    perfdata::Entry front() const { return entry_at(start_); }
    void pop();
    void add_entries_to(std::vector<perfdata::Entry>& entries) const;

    // Of the records alone.
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

   private:
    perfdata::Entry entry_at(size_t offset) const;

    Buffer bytes_;
    size_t start_ = 0;
    size_t size_ = 0;
  };

  u32 cpu_of(const perfdata::Entry& entry) const;
  void apply_oldest_change();

  perfdata::EventIndex events_;
  size_t size_for_each_cpu_;
  std::vector<Queue> by_cpu_;

  // The records about tasks and mappings that `state_` has yet to take in.
  Queue changes_;
  TaskState state_;
  u64 time_of_state_ = 0;
};

}  // namespace perflet::record
