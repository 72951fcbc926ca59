#pragma once

#include "base/output_file.h"
#include "perfdata/file_layout.h"
#include "perfdata/writer.h"

namespace perflet::perfdata {

// Writes a recording in the file layout. Until `finish`, the file declares its events and no
// data, which is how readers know to recover the records of a recorder that was killed.
class FileWriter final : public Writer {
 public:
  enum class Features { at_the_end, also_at_the_start };

  // `file` is empty, and outlives the writer. Its owner chooses when to publish it.
  FileWriter(OutputFile& file, const Header& header, Features features = Features::at_the_end);

  void append(Bytes records) override;

  // Keeps only that many bytes of the records, also after `append` or `finish` has failed.
  void truncate(u64 data_size);

  void finish(const Header& header) override;
  u64 size() const override { return size_; }

 private:
  Extent write(Bytes bytes);
  void write_events(const Header& header);
  void write_features(const Header& header);
  void write_early_features(const Header& header);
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
