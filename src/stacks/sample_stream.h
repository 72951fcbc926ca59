#pragma once

#include "perfdata/sample_decoder.h"
#include "stacks/recorded_calls.h"
#include "stacks/shortfalls.h"

namespace perflet::stacks {

// Reads the selected samples in order, and finds their threads and stacks. That takes one thread,
// since it follows the machine through time. Names are left to the workers, which start on a
// module as soon as it is hit.
class SampleStream {
 public:
  // `reader` gives its records by time. `detail` is the most that `describe` is to give, and
  // nothing if it will not be called.
  SampleStream(perfdata::Reader& reader, const SampleOptions& options,
               std::optional<Detail> detail);

  // Visits one batch, or returns false at the end. `on_sample` takes an event's index, a Sample and
  // a Thread. `on_other` takes each other Entry, once the machine has.
  bool read(auto&& on_sample, auto&& on_other) {
    const auto offer = [&](u32 event, const perfdata::Sample& sample) {
      resolver_.jit.advance_to(sample.time);
      const Thread& thread = machine_.thread(sample.pid, sample.tid);
      if (const perfdata::Sample* kept = keeps_all_ ? &sample : select(event, sample, thread)) {
        on_sample(event, *kept, thread);
      }
    };
    const bool has_more = reader_.read([&](const perfdata::Entry& entry) {
      if (entry.record.type() != perfdata::RecordType::sample) [[unlikely]] {
        apply(entry);
        on_other(entry);
      }
      if (!entry.was_compressed) bytes_read_ += entry.record.size();
      decoder_.decode(entry, offer);
    });
    if (!has_more) decoder_.finish(offer);
    return has_more;
  }

  // From now on a wait is not selected by the time of its end, but cut to the selected times.
  void clip_waits();

  // For the sample that is being visited, once. Valid until the next call.
  Stack stack_of(u32 event, const perfdata::Sample& sample, const Thread& thread) {
    return resolver_.stacks.read(reader_.header().events[event].attribute, sample, thread);
  }

  // Any thread may call this.
  Description describe(const Place& place) const;

  // Warns of lost records, and says what lacked names or whole stacks.
  void finish(const Shortfalls& unnamed) const;

  u64 bytes_read() const { return bytes_read_; }
  u64 lost_count() const { return std::max(lost_in_rings_, lost_of_events_); }
  const Selection& selection() const { return selection_; }
  const RecordedCalls& calls() const { return calls_; }
  Machine& machine() { return machine_; }
  Places& places() { return resolver_.places; }
  StackReader& stacks() { return resolver_.stacks; }
  Workers& workers() { return workers_; }

 private:
  const perfdata::Sample* select(u32 event, const perfdata::Sample& sample, const Thread& thread);
  const perfdata::Sample* clip(const perfdata::Sample& wait);
  void apply(const perfdata::Entry& entry);
  Detail detail_of(const Place& place) const;
  void prepare(const Place& place);

  perfdata::Reader& reader_;
  Selection selection_;

  // Of the functions that are chosen. They count whichever samples are selected.
  RecordedCalls calls_;
  bool keeps_all_;
  bool clips_waits_ = false;
  perfdata::Sample clipped_;
  std::optional<Detail> detail_;
  std::vector<u8> kept_events_;
  perfdata::SampleDecoder decoder_;
  Machine machine_;
  std::vector<u8> prepared_details_;
  Resolver resolver_;

  u64 bytes_read_ = 0;

  // The kernel reports a full ring once in its stream, and the recorder again in a closing total.
  u64 lost_in_rings_ = 0;
  u64 lost_of_events_ = 0;

  Workers workers_;
};

}  // namespace perflet::stacks
