#include "stacks/sample_stream.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::stacks {
namespace {

using perfdata::RecordType;

Machine machine_of(const perfdata::Reader& reader) try {
  return Machine(reader.header());
} catch (const Error& error) {
  throw error.within(reader.container().name);
}

}  // namespace

SampleStream::SampleStream(perfdata::Reader& reader, const SampleOptions& options,
                           std::optional<Detail> detail)
    : reader_(reader),
      selection_(options.selection.fitted_to(reader.header())),
      keeps_all_(selection_.is_everything()),
      detail_(detail),
      decoder_(reader),
      machine_(machine_of(reader)),
      resolver_(reader, machine_, options, [this](const Place& place) { prepare(place); }),
      workers_(options.jobs) {
  // Below this the tables are small, and clearing huge pages would cost more than it saves.
  constexpr u64 large_recording = u64{16} << 20;
  if (reader.container().size > large_recording) expect_large_heap(size_t{1} << 30);
}

Description SampleStream::describe(const Place& place) const {
  if (place.module == nullptr) return {.frames = {{}}};
  return place.module->describe(place.offset, place.is_return_address, detail_of(place));
}

void SampleStream::finish(const Shortfalls& unnamed) const {
  if (lost_count() != 0) {
    log::warning("{} lacks {} that the kernel could not deliver", reader_.container().name,
                 count_of(lost_count(), "record"));
  }
  unnamed.report(reader_.container().name, resolver_);
}

bool SampleStream::keeps(u32 event, const perfdata::Sample& sample, const Thread& thread) {
  while (kept_events_.size() <= event) {
    kept_events_.push_back(
        selection_.keeps_event(reader_.header().events[kept_events_.size()].name));
  }
  return kept_events_[event] != 0 &&
         selection_.keeps(sample.time, sample.cpu, sample.pid, sample.tid, thread.name);
}

void SampleStream::apply(const perfdata::Entry& entry) {
  const perfdata::Record& record = entry.record;
  resolver_.jit.apply(entry);
  machine_.apply(record, entry.time);
  if (record.type() == RecordType::lost) lost_in_rings_ += perfdata::Lost::decode(record).count;
  if (record.type() == RecordType::lost_samples) {
    const auto lost = perfdata::LostSamples::decode(record);
    if (!lost.is_by_filter) lost_of_events_ += lost.count;
  }
}

Detail SampleStream::detail_of(const Place& place) const {
  const bool needs_dwarf = place.shows_inlined_calls || detail_ == Detail::inlined_calls_and_lines;
  return needs_dwarf ? detail_.value_or(Detail::symbol) : Detail::symbol;
}

void SampleStream::prepare(const Place& place) {
  if (place.origin == nullptr || !detail_ || workers_.count() == 1) return;

  const u32 index = place.origin->index;
  if (index >= prepared_details_.size()) prepared_details_.resize(index + 1);
  const Detail detail = detail_of(place);
  const u8 bit = 1 << std::to_underlying(detail);
  if ((std::exchange(prepared_details_[index], prepared_details_[index] | bit) & bit) == 0) {
    workers_.add([module = place.module, detail] { module->prepare(detail); });
  }
}

}  // namespace perflet::stacks
