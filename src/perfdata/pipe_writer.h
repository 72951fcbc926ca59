#pragma once

#include "base/output_file.h"
#include "perfdata/features.h"
#include "perfdata/record.h"
#include "perfdata/writer.h"

namespace perflet::perfdata {

// Writes a recording in the pipe layout, where the header travels as records. What a later header
// adds is sent when it is known.
class PipeWriter final : public Writer {
 public:
  // `file` outlives the writer.
  PipeWriter(OutputFile& file, const Header& header);

  void append(Bytes records) override;
  void update(const Header& header) override;
  void finish(const Header& header) override { update(header); }
  u64 size() const override { return size_; }

  // Why a section is left out of a pipe. Empty if it is not.
  static std::string_view obstacle_to(Feature feature, Bytes section);

  // The records that stand for these in a pipe.
  static Buffer records_for(const BuildIds& ids, ByteOrder order);

 private:
  void add_event(const Event& event);
  void add_names(const Header& header);
  void add_foreign_section(Feature feature, Bytes section);
  void begin_update(u64 kind, u64 id, size_t size);
  void add_event_types(Cursor types);
  void add_feature(u64 number, Bytes section);
  void add_tracing_data(Bytes section);

  OutputFile& file_;
  u64 size_ = 0;
  ByteWriter out_;
  Header sent_;
};

}  // namespace perflet::perfdata
