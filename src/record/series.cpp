#include "record/series.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/folders.h"
#include "base/format.h"

namespace perflet::record {
namespace {

using perfdata::Entry;

constexpr size_t usual_memory = size_t{4} << 20;

// Names count in hundredths of a second.
constexpr u64 stamp_ns = 10'000'000;
constexpr u64 stamps_per_second = 100;

// By then, every record of that time has been sorted.
constexpr u64 longest_lag_ns = 200'000'000;

}  // namespace

Series::Series(const RecordingFile::Sources& sources)
    : sources_(sources), switching_(sources.options.switching), file_(std::in_place, sources) {
  const Options& options = sources.options;
  if (options.overwrites) {
    recent_.emplace(sources.header,
                    options.ring_pages ? *options.ring_pages * kernel::page_size() : usual_memory);
  }
}

void Series::add(const Entry& entry) {
  if (is_switch_due_ && entry.time >= earliest_switch_) start_next_file();
  latest_time_ = std::max(latest_time_, entry.time);
  if (recent_) return recent_->add(entry);

  if (TaskState::takes(entry.record.type())) state_.apply(entry.record, entry.time);
  if (file_) file_->add(entry);

  // A file's size is known only once its records have been written.
  unflushed_size_ += entry.record.size();
  if (switching_.size && unflushed_size_ > *switching_.size / 16) flush();
}

void Series::flush() {
  if (!file_) return;
  file_->flush();
  unflushed_size_ = 0;
  const bool is_large =
      switching_.size && file_->size() >= *switching_.size && file_->tally().samples() > 0;
  if (is_large ||
      (is_switch_due_ && now(sources_.options.clock) > earliest_switch_ + longest_lag_ns)) {
    start_next_file();
  }
}

// Requests that come faster than files can be written share one.
void Series::switch_output(u64 time) {
  latest_time_ = std::max(latest_time_, time);
  is_switch_due_ = true;
  if (time >= earliest_switch_) start_next_file();
}

void Series::publish() {
  if (!recent_ && names_.empty()) file_->publish();
}

void Series::start_next_file() {
  is_switch_due_ = false;
  if (sources_.progress.is_full) return;

  const u64 start = now(CLOCK_MONOTONIC);
  last_written_ = finish_file(latest_time_);
  earliest_switch_ = latest_time_ + std::max(stamp_ns, 2 * (now(CLOCK_MONOTONIC) - start));
  file_.reset();
  if (!sources_.progress.is_full) open_file();
  if (file_) announce(last_written_);
}

void Series::open_file() try {
  file_.emplace(sources_);
  if (recent_) return;
  file_->publish();
  add_state(state_);
} catch (const Error& error) {
  file_.reset();
  sources_.progress.fail(error);
}

Store::Written Series::finish_file(u64 time) {
  if (recent_) add_recent();
  Written written = file_->finish();
  if (!switching_.is_wanted) {
    file_->publish();
    return written;
  }

  written.path = names_.emplace_back(name_for(time));
  file_->rename_to(written.path);
  for (; names_.size() > switching_.most_files.value_or(SIZE_MAX); names_.pop_front()) {
    remove_tree(names_.front());
  }
  return written;
}

void Series::add_state(const TaskState& state) {
  const Buffer records = state.records(sources_.header.events[0].attribute);
  for (size_t at = 0; at < records.size(); at += perfdata::Record(&records[at]).size()) {
    file_->add({.record = perfdata::Record(&records[at])});
  }
}

// The latest samples are what the file is for, so on a full disk it is written again with fewer of
// the oldest.
void Series::add_recent() {
  const std::vector<Entry> entries = recent_->entries();
  for (size_t first = 0;; first += (entries.size() - first + 3) / 4) {
    add_state(recent_->state());
    for (size_t index = 0; const Entry& entry : entries) {
      const bool is_old = index++ < first && entry.record.type() == perfdata::RecordType::sample;
      is_old ? file_->leave_out(entry) : file_->add(entry);
    }
    if (first == entries.size() || file_->can_be_finished()) return;
    file_.emplace(sources_);
  }
}

// As perf's: the local time, down to hundredths.
std::string Series::name_for(u64 time) {
  const u64 wall_time = time != 0 ? time - now(sources_.options.clock) : 0;
  latest_stamp_ = std::max(latest_stamp_ + 1, (wall_time + now(CLOCK_REALTIME)) / stamp_ns);
  for (;; ++latest_stamp_) {
    const auto seconds = static_cast<time_t>(latest_stamp_ / stamps_per_second);
    std::string name =
        formatted("{}.{}{:02}", sources_.options.output, local_time(seconds, "%Y%m%d%H%M%S"),
                  latest_stamp_ % stamps_per_second);
    if (access(name.c_str(), F_OK) != 0) return name;
  }
}

}  // namespace perflet::record
