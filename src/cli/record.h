#pragma once

#include "cli/common_options.h"
#include "record/record.h"

// What `flamegraph` shares of `record`.
namespace perflet::cli {

struct RecordSettings : record::Options {
  // Where the events of the last -e start; a --filter applies to all of them.
  size_t latest_events = 0;

  // How many events -G has named a cgroup for.
  size_t cgroup_count = 0;
};

std::vector<Option> options_for(RecordSettings& s);

// Two parts of those: what is recorded, and when and where it is written.
void add_event_options(RecordSettings& s, std::vector<Option>& options);
void add_output_options(RecordSettings& s, std::vector<Option>& options);

// For `Command::lacks`.
std::string_view lacking_record_options();

// Checks the options, records, and says what was written and lost.
record::Outcome run_recorder(record::Options& options, std::span<const std::string> command);

// Returns the exit status, unless Ctrl-C ended the command: perflet then dies of it too.
int conclude(const record::Outcome& outcome);

}  // namespace perflet::cli
