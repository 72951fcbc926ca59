#pragma once

#include <optional>

#include "base/error.h"
#include "perfdata/input.h"
#include "perfdata/time_sorter.h"

namespace perflet::perfdata {

enum class Order {
  as_written,

  // Records without a time come when they are met, ahead of any that are waiting their turn.
  by_time,
};

struct ReadOptions {
  std::string path = "perf.data";
  bool trusts_any_owner = false;
};

// Reads a recording in any layout, a batch of records at a time:
//
//   Reader reader(options, Order::by_time);
//   while (reader.read([&](const Entry& entry) { ... })) {}
//
// Every record is delivered, those of unknown types too; a compressed one is followed by its
// content. If the recording is damaged, all that precedes the damage comes before the error.
class Reader {
 public:
  Reader(const ReadOptions& options, Order order);
  Reader(Input input, Order order);

  // Records may add to these while they are being read.
  const Header& header() const { return input_.header; }
  const EventIndex& events() const { return events_; }

  // Whether files that go with the recording may belong to anyone, as it may itself.
  bool trusts_any_owner() const { return trusts_any_owner_; }

  const Container& container() const { return input_.container; }

  // Before the first batch: compressed records then come without their content.
  void leave_compressed() {
    for (RecordStream& stream : input_.streams) stream.leave_compressed();
  }

  // Valid until the next call. Empty at the end.
  const Batch& next_batch();

  // Visits the next batch, or returns false at the end. An Error from `visit` is blamed on the
  // record, and gains its place in the file, unless it is of a system call.
  template <class Visit>
  bool read(Visit&& visit) {
    return read(next_batch(), visit);
  }

  // The same for a batch that has just been fetched.
  template <class Visit>
  static bool read(const Batch& batch, Visit&& visit) {
    for (const Entry& entry : batch.entries) {
      try {
        visit(entry);
      } catch (const Error& error) {
        throw blame(error, entry, batch);
      }
    }
    return !batch.entries.empty();
  }

  // Throws if the entry is a sample whose fields do not fit in it.
  void check(const Entry& entry) {
    if (entry.record.type() != RecordType::sample || entry.event == Entry::no_event) return;
    events_.layout(entry.event).decode(entry.record, checked_);
  }

  // What the user should be told about the part that has been read.
  std::vector<std::string> warnings() const;

 private:
  static Error blame(const Error& error, const Entry& entry, const Batch& batch);

  bool is_exhausted() const { return stream_ == input_.streams.size(); }
  bool frame_record();
  void note_unusual(const Entry& entry);
  void frame_batch();
  void sort_batch();
  void limit_resident_pages(const Batch& visited);

  Input input_;
  Order order_;
  bool trusts_any_owner_ = false;
  EventIndex events_;
  TimeSorter sorter_;
  size_t stream_ = 0;
  Batch framed_;
  Batch delivered_;
  Sample checked_;
  u64 bytes_visited_ = 0;

  std::optional<Error> failure_;
  std::vector<std::string> cut_records_;
  u64 header_size_ = 0;
  u64 unknown_records_ = 0;
  u64 stray_samples_ = 0;
};

}  // namespace perflet::perfdata
