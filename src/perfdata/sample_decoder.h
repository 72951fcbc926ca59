#pragma once

#include <map>

#include "perfdata/reader.h"

namespace perflet::perfdata {

// Turns records into the samples that reports count. These differ in two ways:
//
// - A record that has read counters gives a sample for each that has advanced, with the advance
//   as its period.
// - A sample whose user call chain was deferred is held until that arrives, and then has it.
//
// `visit` is called with an event's index and a Sample, which is valid for that call.
class SampleDecoder {
 public:
  explicit SampleDecoder(const Reader& reader) : reader_(reader) {}

  // Takes any entry of the reader.
  template <class Visit>
  void decode(const Entry& entry, Visit&& visit) {
    if (entry.event == Entry::no_event) return;

    if (entry.record.type() == RecordType::sample) [[likely]] {
      Sample& sample = decode_record(entry.record, entry.event);
      if (sample.awaits_callchain()) [[unlikely]] {
        hold(entry, sample.tid);
      } else {
        deliver(entry.event, sample, visit);
      }
    } else if (entry.record.type() == RecordType::callchain_deferred) {
      const s32 tid = reader_.events().layout(entry.event).trailer(entry.record).tid;
      const auto held = held_.extract(tid);
      if (held) deliver_held(held.mapped(), DeferredChain::decode(entry.record), visit);
    }
  }

  // Gives up waiting for call chains.
  template <class Visit>
  void finish(Visit&& visit) {
    for (const auto& [tid, held] : std::exchange(held_, {})) deliver_held(held, {}, visit);
  }

 private:
  struct Held {
    Buffer record;
    u32 event;
  };

  struct DeferredChain {
    static DeferredChain decode(const Record& record);

    u64 cookie = 0;
    Bytes addresses;
  };

  Sample& decode_record(const Record& record, u32 event) {
    if (event >= samples_.size()) samples_.resize(event + 1);
    reader_.events().layout(event).decode(record, samples_[event]);
    return samples_[event];
  }

  void deliver(u32 event, Sample& sample, auto& visit) {
    if (sample.counters.id_at == 0) [[likely]] {
      visit(event, std::as_const(sample));
      return;
    }
    for (size_t i = 0; i < sample.counters.size(); ++i) {
      const u32 member = attribute_to_counter(event, sample.counters[i], sample);
      if (member != Entry::no_event && sample.period != 0) visit(member, std::as_const(sample));
    }
  }

  void deliver_held(const std::vector<Held>& samples, const DeferredChain& chain, auto& visit) {
    for (const Held& held : samples) deliver(held.event, complete(held, chain), visit);
  }

  void hold(const Entry& entry, s32 tid);
  Sample& complete(const Held& held, const DeferredChain& chain);
  u32 attribute_to_counter(u32 leader, Counters::Counter counter, Sample& sample);

  const Reader& reader_;
  std::vector<Sample> samples_;  // One for each event, whose other fields are never written.
  std::map<s32, std::vector<Held>> held_;
  ByteWriter joined_chain_{reader_.header().order};
  std::map<std::pair<u64, s32>, u64> totals_;
};

}  // namespace perflet::perfdata
