#include "stacks/sample_stream.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/text.h"
#include "stacks/waits.h"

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
      calls_(reader.header(), options.functions),
      keeps_all_(selection_.is_everything() && !calls_.are_recorded()),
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
  return place.describe(detail_of(place));
}

void SampleStream::finish(const Shortfalls& unnamed) const {
  if (lost_count() != 0) {
    log::warning("{} lacks {} that could not be kept while recording", reader_.container().name,
                 count_of(lost_count(), "record"));
  }
  unnamed.report(reader_.container().name, resolver_);
}

const perfdata::Sample* SampleStream::select(u32 event, const perfdata::Sample& sample,
                                             const Thread& thread) {
  calls_.add(event, sample);
  while (kept_events_.size() <= event) {
    kept_events_.push_back(
        selection_.keeps_event(reader_.header().events[kept_events_.size()].name));
  }
  if (kept_events_[event] == 0) return nullptr;

  const bool clips = clips_waits_ && is_wait_event(reader_.header().events[event].name);
  const perfdata::Sample* it = clips ? clip(sample) : &sample;
  return it != nullptr && selection_.keeps(it->time, it->cpu, it->pid, it->tid, thread.name)
             ? it
             : nullptr;
}

// Null if none of it is left. Ranges may overlap, so each counts only past those before it.
const perfdata::Sample* SampleStream::clip(const perfdata::Sample& wait) {
  clipped_ = wait;
  clipped_.period = 0;
  clipped_.time = wait.time - std::min(wait.period, wait.time);
  for (const TimeRange& range : selection_.times) {
    const u64 start = std::max(range.start, clipped_.time);
    const u64 end = std::min(range.end, wait.time);
    if (start >= end) continue;
    clipped_.period += end - start;
    clipped_.time = end;
  }
  return clipped_.period != 0 ? &clipped_ : nullptr;
}

void SampleStream::clip_waits() {
  clips_waits_ = !selection_.times.empty();
  std::ranges::sort(selection_.times, {}, &TimeRange::start);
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
