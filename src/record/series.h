#pragma once

#include <deque>

#include "record/recent_records.h"
#include "record/recording_file.h"

namespace perflet::record {

// The files of --switch-output and --overwrite, each of which is a whole recording.
class Series final : public Store {
 public:
  explicit Series(const RecordingFile::Sources& sources);

  void add(const perfdata::Entry& entry) override;
  void flush() override;
  void switch_output(u64 time) override;
  void publish() override;
  Written finish() override { return file_ ? finish_file(latest_time_) : last_written_; }

 private:
  void add_state(const TaskState& state);
  void add_recent();
  void start_next_file();
  void open_file();
  Written finish_file(u64 time);
  std::string name_for(u64 time);

  RecordingFile::Sources sources_;
  const Switching& switching_;

  // With --overwrite, the file is empty until it is finished. Otherwise the state is kept up.
  // There is none once the disk is full.
  std::optional<RecordingFile> file_;
  std::optional<RecentRecords> recent_;
  TaskState state_;

  u64 unflushed_size_ = 0;
  u64 latest_time_ = 0;
  u64 earliest_switch_ = 0;
  bool is_switch_due_ = false;
  u64 latest_stamp_ = 0;
  std::deque<std::string> names_;
  Written last_written_;
};

}  // namespace perflet::record
