#pragma once

#include "base/output_file.h"
#include "cli/reading.h"
#include "profiles/recording.h"

// What `flamegraph` and `export` have in common.
namespace perflet::cli {

struct ProfileOptions {
  ReadingOptions reading;
  stacks::SampleOptions samples{.inlining = stacks::Inlining::always};
};

// -i, -f and the options of samples.
void add_profile_options(ProfileOptions& profile, std::vector<Option>& options);

profiles::Recording read_whole(const ProfileOptions& options, bool with_lines);

// Throws if writing `output` would replace the recording `input`, or a part of it.
void protect_recording(const std::string& input, const std::string& output);

// A result that its owner is likely to share, unlike a recording.
OutputFile create_result(const std::string& path);

}  // namespace perflet::cli
