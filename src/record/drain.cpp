#include "record/drain.h"

#include <algorithm>

namespace perflet::record {
namespace {

using perfdata::Record;
using perfdata::RecordType;

// Small enough to stay in the second-level cache between being filled, walked and written.
constexpr size_t buffer_size = size_t{256} << 10;

constexpr perf_event_header round_marker{.type = static_cast<u32>(RecordType::finished_round),
                                         .size = sizeof(perf_event_header)};

}  // namespace

Drain::Drain(const perf_event_attr& first, KeptSamples kept, MappedFiles& files,
             perfdata::Writer& writer)
    : layout_(first),
      kept_(std::move(kept)),
      files_(files),
      writer_(writer),
      buffer_(std::make_unique_for_overwrite<std::byte[]>(buffer_size)) {}

void Drain::run(std::span<kernel::Ring> rings) {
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
  if (writer_.size() != size_before) writer_.append(std::as_bytes(std::span(&round_marker, 1)));
}

// Kept samples shrink when they are restored, so the records are moved up as they are walked.
void Drain::write(MutableBytes records) {
  std::byte* out = records.data();
  for (size_t at = 0; at < records.size();) {
    const Record record(&records[at]);
    at += record.size();
    inspect(record);

    if (record.type() == RecordType::sample && kept_.holds(record)) {
      out += kept_.restore(record, out);
    } else {
      if (out != record.bytes().data()) std::memmove(out, record.bytes().data(), record.size());
      out += record.size();
    }
  }

  writer_.append(kept_.names().bytes());
  kept_.names().clear();
  writer_.append({records.data(), out});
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
