#pragma once

#include "cli/common_options.h"
#include "perfdata/reader.h"
#include "stacks/sample_options.h"

// What the commands that read a recording have in common.
namespace perflet::cli {

struct ReadingOptions {
  perfdata::ReadOptions input;
  bool shows_header = false;
  bool shows_only_header = false;
  bool shows_topology = false;
};

Option force_option(perfdata::ReadOptions& options);

// -i, -f, --header, --header-only and -I.
std::vector<Option> options_for(ReadingOptions& options);

// --time, -C, --pid, --tid, -c and --event.
void add_selection_options(stacks::Selection& selection, std::vector<Option>& options);

// Those, the options of names and stacks, and --jobs.
void add_sample_options(stacks::SampleOptions& samples, std::vector<Option>& options);

// --under and --weight, for the commands that add samples up.
void add_summing_options(stacks::SampleOptions& samples, std::vector<Option>& options);

// Opens the recording, prints its header if that was asked for, and unless that is all, calls
// `read`. Ends by passing on the reader's warnings.
void read_recording(const ReadingOptions& options, perfdata::Order order,
                    const std::function<void(perfdata::Reader&)>& read);

// For a command that may be in the middle of a pipeline. With the usual 64 kB, it and its
// neighbours would take turns instead of running side by side.
void widen_pipes();

void print_text(std::string_view text);

}  // namespace perflet::cli
