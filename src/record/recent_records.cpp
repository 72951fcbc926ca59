#include "record/recent_records.h"

#include <algorithm>

namespace perflet::record {
namespace {

using perfdata::Entry;

// Some 15,000 short-lived programs. If more than that have run since a CPU was last sampled, its
// samples are dropped.
constexpr size_t most_changes = size_t{16} << 20;

struct Label {
  u64 time;
  u64 event;
};

}  // namespace

void RecentRecords::Queue::push(const Entry& entry) {
  // Moving what is left costs no more than adding what has gone did.
  if (start_ > bytes_.size() / 2) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(std::exchange(start_, 0)));
  }
  const Label label{entry.time, entry.event};
  for (const Bytes part : {Bytes(std::as_bytes(std::span(&label, 1))), entry.bytes()}) {
    bytes_.append_range(part);
  }
  size_ += entry.record.size();
}

void RecentRecords::Queue::pop() {
  const size_t size = front().record.size();
  start_ += sizeof(Label) + size;
  size_ -= size;
}

Entry RecentRecords::Queue::entry_at(size_t offset) const {
  const auto label = load<Label>(&bytes_[offset]);
  return {.record = perfdata::Record(&bytes_[offset + sizeof label]),
          .time = label.time,
          .event = static_cast<u32>(label.event)};
}

void RecentRecords::Queue::add_entries_to(std::vector<Entry>& entries) const {
  for (size_t at = start_; at < bytes_.size(); at += sizeof(Label) + entries.back().record.size()) {
    entries.push_back(entry_at(at));
  }
}

RecentRecords::RecentRecords(const perfdata::Header& stored, size_t size_for_each_cpu)
    : size_for_each_cpu_(size_for_each_cpu) {
  events_.update(stored);
}

void RecentRecords::add(const Entry& entry) {
  if (entry.record.type() != perfdata::RecordType::sample &&
      TaskState::takes(entry.record.type())) {
    changes_.push(entry);
    while (changes_.size() > most_changes) apply_oldest_change();
    return;
  }
  if (!is_from_kernel(entry.record.type()) || entry.event == Entry::no_event) return;

  const u32 cpu = cpu_of(entry);
  if (cpu >= by_cpu_.size()) by_cpu_.resize(cpu + 1);
  Queue& queue = by_cpu_[cpu];
  while (!queue.empty() && queue.size() + entry.record.size() > size_for_each_cpu_) queue.pop();
  queue.push(entry);
}

u32 RecentRecords::cpu_of(const Entry& entry) const {
  const perfdata::SampleLayout& layout = events_.layout(entry.event);
  return entry.record.type() == perfdata::RecordType::sample
             ? load<u32>(&entry.bytes()[layout.offsets().cpu])
             : layout.trailer(entry.record).cpu;
}

void RecentRecords::apply_oldest_change() {
  const Entry oldest = changes_.front();
  state_.apply(oldest.record, oldest.time);
  time_of_state_ = oldest.time;
  changes_.pop();
}

std::vector<Entry> RecentRecords::entries() {
  u64 first_time = UINT64_MAX;
  for (Queue& queue : by_cpu_) {
    while (!queue.empty() && queue.front().time < time_of_state_) queue.pop();
    if (!queue.empty()) first_time = std::min(first_time, queue.front().time);
  }
  while (!changes_.empty() && changes_.front().time < first_time) apply_oldest_change();

  std::vector<Entry> all;
  changes_.add_entries_to(all);
  for (const Queue& queue : by_cpu_) queue.add_entries_to(all);
  std::ranges::stable_sort(all, {}, &Entry::time);
  return all;
}

}  // namespace perflet::record
