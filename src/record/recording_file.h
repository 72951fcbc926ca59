#pragma once

#include "perfdata/destination.h"
#include "perfdata/file_writer.h"
#include "perfdata/record_writer.h"
#include "record/kernel_copy.h"
#include "record/losses.h"
#include "record/mapped_files.h"
#include "record/non_blocking.h"
#include "record/store.h"
#include "record/tally.h"

namespace perflet::record {

// One file of a recording. If the disk fills up, it is finished with the records that fit.
class RecordingFile final : public Store, private perfdata::Writer {
 public:
  // What a recording's files share.
  struct Sources {
    const Options& options;
    const perfdata::Header& header;
    MappedFiles& files;
    Losses& losses;
    Progress& progress;
  };

  explicit RecordingFile(const Sources& sources);

  // For whole records that need no more work, and whose samples are in `tally()` already.
  void append(Bytes records) override;
  Tally& tally() { return tally_; }

  void add(const perfdata::Entry& entry) override;
  void flush() override { records_.flush(); }
  void publish() override;
  Written finish() override;

  // Counts a sample that there is no room for as lost.
  void leave_out(const perfdata::Entry& sample) { ++unwritten_[sample.event]; }

  // Whether the disk has taken all that was added, and has room for the ending too.
  bool can_be_finished();

  // For after `finish`, whether it has been published or not.
  void rename_to(const std::string& path);

  u64 size() const override { return writer_->size(); }

 private:
  void finish(const perfdata::Header& header) override { writer_->finish(header); }
  perfdata::Header first_header() const;
  perfdata::Header last_header() const;
  void write_ending(std::span<const u64> losses);
  void fail(const Error& error);
  void cut_to(u64 size);
  void count_unwritten(std::vector<u64>& losses);

  Sources sources_;
  std::optional<KernelCopy> kernel_;
  perfdata::Destination destination_;
  NonBlocking non_blocking_;
  std::unique_ptr<perfdata::Writer> writer_;

  // The same, unless the output is a stream.
  perfdata::FileWriter* file_writer_ = nullptr;
  Tally tally_;
  std::vector<u64> unwritten_;  // Samples, for each event.
  bool is_published_ = false;
  bool has_failed_ = false;
  u64 data_size_ = 0;

  // How much more can be added before --max-size may have been reached.
  u64 safe_size_ = 0;
  perfdata::RecordWriter records_;
};

}  // namespace perflet::record
