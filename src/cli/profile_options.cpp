#include "cli/profile_options.h"

#include <filesystem>

namespace perflet::cli {

void add_profile_options(ProfileOptions& profile, std::vector<Option>& options) {
  for (Option& option : options_for(profile.reading)) {
    if (option.letter == 'i' || option.letter == 'f') options.push_back(std::move(option));
  }
  add_sample_options(profile.samples, options);
  add_summing_options(profile.samples, options);
}

profiles::Recording read_whole(const ProfileOptions& options, bool with_lines) {
  using stacks::Detail;
  const bool shows_inlined = options.samples.inlining != stacks::Inlining::never;
  const Detail detail = !shows_inlined ? Detail::symbol
                        : with_lines   ? Detail::inlined_calls_and_lines
                                       : Detail::inlined_calls;

  profiles::Recording recording;
  read_recording(options.reading, perfdata::Order::by_time, [&](perfdata::Reader& reader) {
    recording =
        profiles::Recording::read(reader, options.reading.input.path, options.samples, detail);
  });
  return recording;
}

void protect_recording(const std::string& input, const std::string& output) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const auto resolved = [&](const std::string& path, const char* dash) {
    return fs::weakly_canonical(fs::absolute(path == "-" ? dash : path, absent), absent);
  };

  // The recording may be a folder, or be still to come.
  const fs::path from = resolved(input, "/dev/stdin");
  const fs::path to = resolved(output, "/dev/stdout");
  if (from.empty() || fs::is_other(from, absent)) return;
  if (from == to || from == to.parent_path() || fs::equivalent(from, to, absent)) {
    throw Error::usage("the output would replace the recording {}", from.string());
  }
}

OutputFile create_result(const std::string& path) {
  return OutputFile::create(path, 0666);
}

}  // namespace perflet::cli
