#include "profiles/recording.h"

#include <algorithm>
#include <filesystem>

#include "base/log.h"
#include "perfdata/features.h"

namespace perflet::profiles {
namespace {

// What was recorded, where `--` tells it from the recorder's own options.
std::string command_in(const perfdata::CommandLine& line) {
  const auto dashes = std::ranges::find(line.words, "--");
  const auto start = dashes == line.words.end() ? line.words.begin() : dashes + 1;
  return fmt::to_string(fmt::join(start, line.words.end(), " "));
}

void describe(const perfdata::Header& header, Recording& recording) {
  if (const auto line = header.get<perfdata::CommandLine>()) recording.command = command_in(*line);
  if (const auto release = header.get<perfdata::OsRelease>()) recording.os_release = release->text;
  if (const auto clock = header.get<perfdata::ClockData>()) {
    recording.wall_time = recording.first_time - clock->clock_nanoseconds + clock->wall_nanoseconds;
  }
}

}  // namespace

Recording Recording::read(perfdata::Reader& reader, const std::string& path,
                          const stacks::SampleOptions& options, stacks::Detail detail) {
  Recording recording{
      .profile = stacks::read_profile(reader, options, detail),
      .file_name = path == "-" ? "standard input" : std::filesystem::path(path).filename()};
  if (recording.profile.samples.empty()) {
    throw Error("{} has no samples{}", path == "-" ? recording.file_name : path,
                options.selection.is_everything() ? "" : " that the options select");
  }

  const auto [first, last] =
      std::ranges::minmax(recording.profile.samples, {}, &stacks::Profile::Sample::time);
  recording.first_time = first.time;
  recording.last_time = last.time;
  try {
    describe(reader.header(), recording);
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
  return recording;
}

std::vector<size_t> Recording::sampled_events() const {
  std::vector<size_t> events;
  for (size_t event = 0; event < profile.events.size(); ++event) {
    if (profile.events[event].sample_count > 0) events.push_back(event);
  }
  return events;
}

size_t Recording::choose_event(std::span<const size_t> among) const {
  if (among.size() > 1) {
    log::info("perflet: using only {}, the first of {} events; --event chooses another, such as {}",
              profile.events[among[0]].name, among.size(), profile.events[among[1]].name);
  }
  return among[0];
}

std::string build_id_of(const stacks::Origin& origin) {
  return fmt::format("{:02x}", fmt::join(origin.build_id.bytes(), ""));
}

}  // namespace perflet::profiles
