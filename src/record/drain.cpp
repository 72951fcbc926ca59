#include "record/drain.h"

#include <algorithm>

namespace perflet::record {
namespace {

using perfdata::Record;
using perfdata::RecordType;

// Small enough to stay in the second-level cache between being filled, walked and written.
constexpr size_t buffer_size = size_t{256} << 10;

}  // namespace

Drain::Drain(const perf_event_attr& first, StackTrimmer stacks, KeptSamples kept,
             MappedFiles& files, HeldFiles* held, perfdata::Writer& writer, hooks::Runner* hooks)
    : layout_(first),
      stacks_(std::move(stacks)),
      kept_(std::move(kept)),
      files_(files),
      held_(held),
      writer_(writer),
      hooks_(hooks),
      buffer_(std::make_unique_for_overwrite<std::byte[]>(buffer_size)) {}

bool Drain::run(std::span<kernel::Ring> rings) {
  const u64 size_before = writer_.size();
  for (kernel::Ring& ring : rings) {
    // All that was there at the start, but not so much more that the other rings overflow.
    size_t taken = 0;
    while (taken < ring.capacity()) {
      const MutableBytes records = ring.take({buffer_.get(), buffer_size});
      write(records);
      taken += records.size();
      if (records.size() < buffer_size - Record::largest_size) break;
    }
    totals_.found_a_ring_full |= taken > ring.capacity() / 4 * 3;
  }
  const bool has_taken = writer_.size() != size_before;
  if (has_taken) writer_.append(perfdata::round_marker());
  if (hooks_ != nullptr) hooks_->end_round(totals_.samples);
  return has_taken;
}

void Drain::append(Bytes records) {
  writer_.append(records);
  if (hooks_ != nullptr) hooks_->send(records);
}

void Drain::append_initial(Buffer records) {
  for (size_t at = 0; at < records.size(); at += Record(&records[at]).size()) {
    hold_file(&records[at]);
  }
  append(records);
}

void Drain::hold_file(std::byte* record) {
  const Record mapping(record);
  if (held_ == nullptr || mapping.type() != RecordType::mmap2) return;
  const perfdata::BuildId id = held_->hold(perfdata::Mmap2::decode(mapping), layout_.time(mapping));
  if (!id.empty()) identify_mapping(record, id);
}

// Samples shrink when they are trimmed or restored, so the records are moved up as they are walked.
void Drain::write(MutableBytes records) {
  std::byte* out = records.data();
  for (size_t at = 0; at < records.size();) {
    std::byte* const start = &records[at];
    at += Record(start).size();
    if (Record(start).type() == RecordType::sample) stacks_.trim(start);
    const Record record(start);
    inspect(record);
    hold_file(start);

    if (record.type() == RecordType::sample && kept_.holds(record)) {
      out += kept_.restore(record, out);
    } else {
      if (out != record.bytes().data()) std::memmove(out, record.bytes().data(), record.size());
      out += record.size();
    }
  }

  append(kept_.names().bytes());
  kept_.names().clear();
  append({records.data(), out});
}

void Drain::inspect(const Record& record) {
  if (record.type() == RecordType::sample) [[likely]] {
    const u64 time = layout_.time(record);
    ++totals_.samples;
    totals_.first_sample_time = std::min(totals_.first_sample_time, time);
    totals_.last_sample_time = std::max(totals_.last_sample_time, time);
  } else if (record.type() == RecordType::mmap2) {
    files_.add(perfdata::Mmap2::decode(record), layout_.time(record));
  } else if (record.type() == RecordType::lost) {
    totals_.lost_records += perfdata::Lost::decode(record).count;
    totals_.found_a_ring_full = true;
  }
}

}  // namespace perflet::record
