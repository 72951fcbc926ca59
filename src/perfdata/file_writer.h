#pragma once

#include "base/output_file.h"
#include "perfdata/file_layout.h"
#include "perfdata/writer.h"

namespace perflet::perfdata {

// Writes a recording in the file layout. Until `finish`, the file declares its events and no
// data, which is how readers know to recover the records of a recorder that was killed.
class FileWriter final : public Writer {
 public:
  // `file` is empty, and outlives the writer. Its owner chooses when to publish it.
  FileWriter(OutputFile& file, const Header& header);

  void append(Bytes records) override;
  void finish(const Header& header) override;
  u64 size() const override { return size_; }

 private:
  Extent write(Bytes bytes);
  void write_events(const Header& header);
  void write_features(const Header& header);
  Buffer file_header(const Header& header) const;

  OutputFile& file_;
  u64 size_ = 0;
  u64 event_entry_size_ = 0;
  Extent event_table_;
  Extent event_types_;
  Extent data_;
  Buffer first_events_;
};

}  // namespace perflet::perfdata
