#pragma once

#include "perfdata/record.h"
#include "perfdata/sample.h"

namespace perflet::perfdata {

// Where the fields are in the kernel's records of one event, worked out once from its attribute.
// A record that is too short for its fields is an error.
class SampleLayout {
 public:
  // From the start of a sample's header. 0 means that the event does not sample the field.
  struct Offsets {
    u8 id = 0;
    u8 ip = 0;
    u8 tid = 0;  // The pid, then the tid.
    u8 time = 0;
    u8 address = 0;
    u8 stream_id = 0;
    u8 cpu = 0;
    u8 period = 0;
    u8 end = 0;  // Of the fields that have a fixed place.
  };

  // If one event of a group asks for branch counters, the samples of all of them have those.
  explicit SampleLayout(const perf_event_attr& attribute, bool group_counts_branches = false);

  const Offsets& offsets() const { return at_; }

  // Of the 32-bit size that precedes the raw data, which moves with the call chain's length.
  size_t raw_offset(const Record& sample) const;

  // Of a sample or any other kernel record; 0 if it has none.
  u64 id(const Record& record) const { return word(record, at_.id, id_from_end_); }
  u64 time(const Record& record) const { return word(record, at_.time, time_from_end_); }

  // Of a kernel record other than a sample.
  SampleId trailer(const Record& record) const;
  size_t trailer_size() const { return trailer_size_; }

  // Sets only the fields that this event samples, so that a Sample that is kept for one event
  // need not be cleared between records.
  void decode(const Record& record, Sample& sample) const;

 private:
  bool has(u64 fields) const { return (fields_ & fields) != 0; }

  static u64 word(const Record& record, size_t in_sample, size_t from_end) {
    const bool is_sample = record.type() == RecordType::sample;
    const size_t distance = is_sample ? in_sample : from_end;
    if (distance == 0) return 0;
    if (distance + sizeof(u64) > record.size()) fail_short(record);

    const size_t offset = is_sample ? distance : record.size() - distance;
    return load<u64>(&record.bytes()[offset], record.order());
  }

  [[noreturn]] static void fail_short(const Record& record);
  Counters read_counters(Cursor& in) const;
  Branches read_branches(Cursor& in) const;
  void decode_after_raw(Cursor in, Sample& sample) const;

  u64 fields_;
  u64 read_format_;
  u64 fixed_period_;
  Offsets at_;
  u8 trailer_size_ = 0;
  u8 id_from_end_ = 0;
  u8 time_from_end_ = 0;
  u8 user_register_count_;
  u8 interrupt_register_count_;
  bool has_branch_index_;
  bool has_branch_counters_;
};

bool counts_branches(const perf_event_attr& attribute);

}  // namespace perflet::perfdata
