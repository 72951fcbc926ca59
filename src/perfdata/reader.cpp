#include "perfdata/reader.h"

#include "base/text.h"
#include "perfdata/event_names.h"
#include "perfdata/header_records.h"

namespace perflet::perfdata {
namespace {

// Records that add to the header are kept, so a few compressed bytes could otherwise fill memory.
// Every tracepoint of a kernel, on 256 CPUs, takes 10 MB.
constexpr u64 largest_header = u64{48} << 20;

// perf marks a time that it does not know with all ones.
bool has_time(const Entry& entry) {
  return entry.time != 0 && entry.time != std::numeric_limits<u64>::max();
}

RecordType last_type(const Batch& batch) {
  return batch.entries.back().record.type();
}

std::string describe(FileHeader::State state, const Header& header) {
  using enum FileHeader::State;
  if (state == cut_in_features) {
    return "is cut short; it has all its records, but not all of the sections that follow them";
  }
  return formatted("{}; every whole record is read{}",
                   state == unfinished ? "was not finished by its recorder" : "is cut short",
                   header.features.contains(Feature::event_descriptions)
                       ? ""
                       : ", but event names and tracepoint formats are missing");
}

}  // namespace

Reader::Reader(const ReadOptions& options, Order order)
    : Reader(Input::open(options.path, options.trusts_any_owner), order) {
  trusts_any_owner_ = options.trusts_any_owner;
}

Reader::Reader(Input input, Order order) : input_(std::move(input)), order_(order) {
  try {
    name_events(input_.header);
    events_.update(input_.header);
  } catch (const Error& error) {
    throw error.within(container().name);
  }

  if (container().layout == Container::Layout::pipe) {
    while (frame_record() && is_header_record(framed_.entries.back().record)) {
    }
    if (failure_) throw Error(*failure_);
  }

  // Where only samples have times, sorting would part them from the records that explain them.
  if (!header().events.empty() && !header().events[0].attribute.sample_id_all) {
    order_ = Order::as_written;
  }
}

const Batch& Reader::next_batch() {
  delivered_.clear();
  if (order_ == Order::as_written) {
    frame_batch();
    std::swap(framed_, delivered_);
  } else {
    sorter_.release(events_, delivered_);
    while (delivered_.entries.empty() && !(is_exhausted() && framed_.entries.empty())) sort_batch();
  }

  limit_resident_pages(delivered_);
  if (delivered_.entries.empty() && failure_) throw Error(*failure_);
  return delivered_;
}

std::vector<std::string> Reader::warnings() const {
  std::vector<std::string> found;
  const auto add = [&](std::string_view text) {
    found.push_back(formatted("{} {}", container().name, text));
  };
  const auto add_count = [&](u64 count, std::string_view noun, std::string_view what) {
    if (count != 0) add(formatted("has {} {}", count_of(count, noun), what));
  };

  if (container().state != FileHeader::State::whole) {
    add(describe(container().state, header()));
  } else {
    for (const std::string& place : cut_records_) {
      found.push_back(place + ": the last record is cut short; all before it are read");
    }
  }
  add_count(unknown_records_, "record", "of unknown type");
  add_count(stray_samples_, "sample", "of no known event");
  add_count(sorter_.late_count(), "record", "out of time order");
  return found;
}

Error Reader::blame(const Error& error, const Entry& entry, const Batch& batch) {
  if (error.is_from_system()) return error;

  const std::string place = batch.chunk_of(entry)->locate(entry.record.bytes().data());
  const std::string_view type = name_of(entry.record.type());
  return error.within(formatted("{}: bad {}{}record", place, type, type.empty() ? "" : " "));
}

// Adds the next record to `framed_`. Damage ends the input, and is reported later.
inline bool Reader::frame_record() {
  for (; !is_exhausted(); ++stream_) {
    RecordStream& stream = input_.streams[stream_];
    const size_t count = framed_.entries.size();
    try {
      if (stream.read(framed_)) {
        Entry& entry = framed_.entries.back();
        if (is_from_kernel(entry.record.type())) events_.identify(entry);
        if (entry.record.type() != RecordType::sample || entry.event == Entry::no_event) {
          note_unusual(entry);
        }
        return true;
      }
      if (!stream.cut_record().empty()) cut_records_.push_back(stream.cut_record());
    } catch (const Error& error) {
      const bool was_framed = framed_.entries.size() > count;
      failure_ = was_framed ? blame(error, framed_.entries.back(), framed_) : error;
      framed_.entries.resize(count);
      stream_ = input_.streams.size() - 1;
    }
  }
  return false;
}

void Reader::note_unusual(const Entry& entry) {
  constexpr RecordType first_of_simpleperf{32768};
  const RecordType type = entry.record.type();
  if (type == RecordType::sample) ++stray_samples_;
  if (name_of(type).empty() && type < first_of_simpleperf) ++unknown_records_;
  header_size_ += absorb(entry, input_.header, events_);
  if (header_size_ > largest_header) {
    throw Error("the records that describe the recording exceed the limit of {} MB",
                largest_header >> 20);
  }
}

// Stops at the end of a round, since a live pipe may have nothing more for a while.
void Reader::frame_batch() {
  if (!framed_.entries.empty() && last_type(framed_) == RecordType::finished_round) return;
  while (!framed_.is_full() && frame_record() && last_type(framed_) != RecordType::finished_round) {
  }
}

void Reader::sort_batch() {
  frame_batch();
  for (const Entry& entry : framed_.entries) {
    if (has_time(entry)) [[likely]] {
      sorter_.add(entry, framed_);
      continue;
    }
    delivered_.hold(framed_.chunk_of(entry));
    delivered_.entries.push_back(entry);

    // The files of a directory are read one after another, so a round says nothing of the rest.
    if (entry.record.type() == RecordType::finished_round && input_.streams.size() == 1) {
      sorter_.finish_round();
    }
  }
  limit_resident_pages(framed_);
  framed_.clear();

  if (is_exhausted()) sorter_.finish();
  sorter_.release(events_, delivered_);
}

// The pages of a mapped file count as the process's memory, and would add up to the file's size.
void Reader::limit_resident_pages(const Batch& visited) {
  constexpr u64 limit = u64{48} << 20;

  for (const Entry& entry : visited.entries) bytes_visited_ += entry.bytes().size();
  if (bytes_visited_ < limit && !(is_exhausted() && visited.entries.empty())) return;
  bytes_visited_ = 0;
  for (const RecordStream& stream : input_.streams) stream.release_pages();
}

}  // namespace perflet::perfdata
