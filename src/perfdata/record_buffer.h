#pragma once

#include "base/byte_writer.h"
#include "perfdata/sample_layout.h"
#include "perfdata/side_band.h"

namespace perflet::perfdata {

void write_record_header(ByteWriter& out, RecordType type, size_t body_size, u16 misc = 0);

// Encodes the records that a recorder makes up, ready for `Writer::append`.
class RecordBuffer {
 public:
  // Kernel records get the trailer that `attribute` asks for. Readers take one with an id of 0
  // to be the first event's, so that event's attribute is the one to give for those.
  explicit RecordBuffer(const perf_event_attr& attribute, ByteOrder order = ByteOrder::native);

  void add(const Comm& comm, const SampleId& origin = {});
  void add(const Fork& fork, const SampleId& origin = {});
  void add(const Mmap& map, const SampleId& origin = {});
  void add(const Mmap2& map, const SampleId& origin = {});
  void add(const Ksymbol& symbol, const SampleId& origin = {});
  void add(const Namespaces& namespaces, const SampleId& origin = {});
  void add(const Cgroup& cgroup, const SampleId& origin = {});
  void add(const LostSamples& lost, const SampleId& origin = {});

  // A copy of another event's record, whose own trailer is left out.
  void add(const Record& record, size_t trailer_size, const SampleId& origin);

  // As many records as it takes.
  void add(const IdIndex& index);

  // Only as many threads as fit in a record, which is 2,729. The list is informative.
  void add(const ThreadMap& map);

  void add(const CpuMap& map);
  void add(FinishedInit);
  void add(FinishedRound);

  Bytes bytes() const { return out_.bytes(); }
  void clear() { out_.clear(); }

 private:
  void begin(RecordType type, u16 misc = 0);
  void begin(RecordType type, const Mmap& map, u16 misc);
  void write_name(std::string_view name);
  void end(const SampleId& origin);
  void end();

  ByteWriter out_;
  u64 trailer_fields_;
  size_t start_ = 0;
};

}  // namespace perflet::perfdata
