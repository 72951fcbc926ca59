#include "profiles/recording.h"

#include <algorithm>
#include <filesystem>

#include "base/log.h"
#include "perfdata/features.h"
#include "profiles/wall_event.h"

namespace perflet::profiles {
namespace {

// What was recorded, where `--` tells it from the recorder's own options.
std::string command_in(const perfdata::CommandLine& line) {
  const auto dashes = std::ranges::find(line.words, "--");
  const auto start = dashes == line.words.end() ? line.words.begin() : dashes + 1;
  return joined(std::ranges::subrange(start, line.words.end()), " ");
}

void describe(const perfdata::Header& header, Recording& recording) {
  if (const auto line = header.get<perfdata::CommandLine>()) recording.command = command_in(*line);
  if (const auto release = header.get<perfdata::OsRelease>()) recording.os_release = release->text;
  if (const auto clock = header.get<perfdata::ClockData>()) {
    recording.wall_time = recording.first_time - clock->clock_nanoseconds + clock->wall_nanoseconds;
  }
}

void add_wall_time(Recording& recording) {
  add_wall_event(recording.profile, *recording.wall);

  // A sample has the time of its end.
  for (const stacks::Profile::Sample& sample : recording.profile.samples) {
    if (!recording.is_wall_event(sample.event) || sample.period > sample.time) continue;
    recording.first_time = std::min(recording.first_time, sample.time - sample.period);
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
                options.selection.is_everything() && options.functions.empty()
                    ? ""
                    : " that the options select");
  }

  if (options.selection.events.empty() || recording.sampled_events().size() > 1) {
    recording.wall = stacks::WallTime::of(recording.profile);
  }

  const auto [first, last] =
      std::ranges::minmax(recording.profile.samples, {}, &stacks::Profile::Sample::time);
  recording.first_time = first.time;
  recording.last_time = last.time;
  if (recording.wall) add_wall_time(recording);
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
  if (wall) std::ranges::rotate(events, events.end() - 1);
  return events;
}

size_t Recording::choose_event(std::span<const size_t> among) const {
  std::vector<size_t> events(std::from_range, among);
  if (is_wall_event(among[0])) {
    std::erase_if(events, [&](size_t event) { return is_part_of_wall_event(event); });
  }
  if (events.size() > 1) {
    log::info("perflet: using only {}, the first of {} events; --event chooses another, such as {}",
              profile.events[events[0]].name, events.size(), profile.events[events[1]].name);
  }
  return events[0];
}

bool Recording::is_idle(size_t thread) const {
  const std::optional<u32> group = wall ? wall->group_of(thread) : std::nullopt;
  return group && wall->groups()[*group].is_idle;
}

}  // namespace perflet::profiles
