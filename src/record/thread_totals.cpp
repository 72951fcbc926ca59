#include "record/thread_totals.h"

#include "perfdata/side_band.h"
#include "record/attributes.h"

namespace perflet::record {

using perfdata::RecordType;

void ThreadTotals::describe(perfdata::Header& stored) {
  for (perfdata::Event& event : stored.events) {
    if (reads_thread_totals(event.attribute)) event.attribute.inherit = 0;
  }
}

ThreadTotals::ThreadTotals(const perfdata::Header& incoming, const perfdata::EventIndex& events)
    : events_(events) {
  for (const perfdata::Event& event : incoming.events) {
    applies_to_event_.push_back(reads_thread_totals(event.attribute));
    is_needed_ |= applies_to_event_.back();
  }
}

void ThreadTotals::visit(std::byte* bytes) {
  const perfdata::Record record(bytes);
  if (record.type() == RecordType::exit) return forget_later(perfdata::Fork::decode(record).tid);
  if (record.type() != RecordType::sample) return;

  perfdata::Entry entry{.record = record};
  events_.identify(entry);
  if (entry.event == perfdata::Entry::no_event || !applies_to_event_[entry.event]) return;

  events_.layout(entry.event).decode(record, sample_);
  const perfdata::Counters& counters = sample_.counters;
  std::byte* const first = bytes + (counters.words.bytes().data() - bytes);
  HashMap<u64, u64>& totals = totals_by_thread_[sample_.tid];
  for (size_t i = 0; i < counters.size(); ++i) {
    const auto [total, id, lost] = counters[i];
    // Only a new thread with an old one's id makes a total fall.
    const u64 before = std::exchange(totals[id], total);
    sums_[id] += total >= before ? total - before : total;
    store(first + i * counters.stride * sizeof(u64), sums_[id]);
  }
}

// The thread's last samples may still be waiting in other rings.
void ThreadTotals::forget_later(s32 tid) {
  constexpr size_t exits_to_wait = 1024;

  exited_.push_back(tid);
  if (exited_.size() <= exits_to_wait) return;
  totals_by_thread_.erase(exited_.front());
  exited_.pop_front();
}

}  // namespace perflet::record
