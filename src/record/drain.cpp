#include "record/drain.h"

#include <memory>

namespace perflet::record {
namespace {

using perfdata::Record;
using perfdata::RecordType;

// Small enough to stay in the second-level cache between being filled, walked and written.
constexpr size_t buffer_size = size_t{256} << 10;

// The fewest whole records that have `size` bytes, or all.
MutableBytes first_records(MutableBytes records, u64 size) {
  if (size >= records.size()) return records;
  size_t end = 0;
  while (end < size) end += Record(&records[end]).size();
  return records.first(end);
}

}  // namespace

Drain::Drain(const perfdata::Header& incoming, KeptSamples kept, MappedFiles* files, Tally* tally,
             const Store::Progress& progress, Consumer consumer)
    : totals_(incoming, events_),
      kept_(std::move(kept)),
      files_(files),
      tally_(tally),
      progress_(progress),
      consumer_(std::move(consumer)),
      buffer_(std::make_unique_for_overwrite<std::byte[]>(buffer_size)) {
  events_.update(incoming);
}

bool Drain::run(Rings& rings) {
  u64 total = 0;
  const auto note = [&](const kernel::Ring& ring, u64 taken) {
    total += taken;
    found_a_ring_full_ |= taken > ring.capacity() / 4 * 3;
  };
  for (kernel::Ring& ring : rings.for_stacks()) {
    const u64 taken = empty_stacks(ring);
    note(ring, taken);
    is_pressed_ |= taken > 0 && taken + Record::largest_size > ring.capacity();
  }
  for (kernel::Ring& ring : rings.plain()) note(ring, empty_plain(ring));
  return total > 0;
}

// These take all that was there at the start, but not so much more that the other rings overflow.
u64 Drain::empty_plain(kernel::Ring& ring) {
  u64 taken = 0;
  for (bool has_more = true; has_more && taken < ring.capacity();) {
    const MutableBytes records = ring.take({buffer_.get(), buffer_size});
    taken += records.size();
    has_more = records.size() >= buffer_size - Record::largest_size;
    pass_on(records, true);
  }
  return taken;
}

u64 Drain::empty_stacks(kernel::Ring& ring) {
  const u64 before = stacks_.taken_size();
  for (bool has_more = true; has_more && stacks_.taken_size() - before < ring.capacity();) {
    const MutableBytes records = stacks_.take(ring, {buffer_.get(), buffer_size});
    has_more = records.size() >= buffer_size - Record::largest_size;
    pass_on(records, !ignores_losses_of_stacks_);
  }
  return stacks_.taken_size() - before;
}

void Drain::append_initial(Buffer records) {
  for (size_t at = 0; at < records.size(); at += Record(&records[at]).size()) {
    identify_file(&records[at]);
  }
  consumer_(records);
}

// What is beyond --max-size is neither counted nor shown to hooks.
void Drain::pass_on(MutableBytes records, bool keeps_losses) {
  while (!records.empty() && progress_.room() != 0) {
    const MutableBytes part =
        tally_ != nullptr ? first_records(records, progress_.room()) : records;
    records = records.subspan(part.size());
    pass_on_all(part, keeps_losses);
  }
}

// Samples shrink when they are restored, so the records are moved up as they are walked.
void Drain::pass_on_all(MutableBytes records, bool keeps_losses) {
  std::byte* out = records.data();
  for (size_t at = 0; at < records.size();) {
    std::byte* const start = &records[at];
    const Record record(start);
    at += record.size();
    totals_.sum_up(start);

    if (record.type() == RecordType::sample) [[likely]] {
      if (kept_.holds(record)) {
        const size_t size = kept_.restore(record, out);
        count(Record(std::exchange(out, out + size)));
        continue;
      }
      count(record);
    } else if (record.type() == RecordType::lost) {
      if (!keeps_losses) continue;
      lost_records_ += perfdata::Lost::decode(record).count;
      found_a_ring_full_ = true;
    } else if (record.type() == RecordType::throttle) {
      ++throttlings_;
    } else {
      identify_file(start);
    }
    if (out != start) std::memmove(out, start, record.size());
    out += record.size();
  }

  if (!kept_.names().bytes().empty()) consumer_(kept_.names().bytes());
  kept_.names().clear();
  if (out != records.data()) consumer_({records.data(), out});
}

inline void Drain::count(const Record& sample) {
  if (tally_ == nullptr) return;
  perfdata::Entry entry{.record = sample};
  events_.identify(entry);
  tally_->add(sample, entry.time, entry.event);
}

void Drain::identify_file(std::byte* record) {
  const Record mapping(record);
  if (files_ == nullptr || mapping.type() != RecordType::mmap2) return;
  const perfdata::BuildId id =
      files_->add(perfdata::Mmap2::decode(mapping), events_.layout(0).time(mapping));
  if (!id.empty()) identify_mapping(record, id);
}

}  // namespace perflet::record
