#include "exports/firefox.h"

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/relay.h"
#include "exports/firefox_tables.h"
#include "profiles/frames.h"

namespace perflet::exports {
namespace {

using profiles::quoted_name;
using profiles::Recording;
using stacks::Profile;

// The profiler upgrades older versions as it loads them, and refuses newer ones than its own.
constexpr int processed_version = 49;
constexpr int gecko_version = 24;

// The samples of one event in one thread, under one name.
struct Track {
  const Profile::Thread* thread;
  const Profile::Event* event;
  std::vector<const Profile::Sample*> samples;

  // The profiler needs each track to have its own, and one main track at most in a process.
  std::string tid;
  bool is_main = false;
  const Profile::Thread* process = nullptr;
};

std::vector<Track> split_into_tracks(const Recording& recording) {
  const Profile& profile = recording.profile;
  Numbering<u64> numbers;
  std::vector<Track> tracks;
  for (const Profile::Sample& sample : profile.samples) {
    if (recording.is_part_of_wall_event(sample.event)) continue;
    const auto [number, is_new] = numbers.add(pair_key(sample.thread, sample.event));
    if (is_new) tracks.push_back({&profile.threads[sample.thread], &profile.events[sample.event]});
    tracks[number].samples.push_back(&sample);
  }
  return tracks;
}

// The busiest track of a thread gets its plain id, and that of a first thread names the process.
void name_tracks(std::span<Track> tracks) {
  std::vector<Track*> busiest;
  busiest.reserve(tracks.size());
  for (Track& track : tracks) busiest.push_back(&track);
  std::ranges::stable_sort(busiest, std::greater(),
                           [](const Track* track) { return track->samples.size(); });

  std::map<s32, size_t> uses;
  std::map<s32, const Profile::Thread*> processes;
  for (Track* track : busiest) {
    const auto& [pid, tid, name] = *track->thread;
    const size_t earlier = uses[tid]++;
    track->tid = earlier == 0 ? std::to_string(tid) : formatted("{}.{}", tid, earlier);
    track->is_main = tid == pid && processes.emplace(pid, track->thread).second;
  }
  for (Track* track : busiest) {
    track->process = processes.emplace(track->thread->pid, track->thread).first->second;
  }
}

// In milliseconds. The profiler draws each sample this wide.
double interval_of(const Profile& profile) {
  for (const Profile::Event& event : profile.events) {
    if (event.counts_nanoseconds && event.total_period > 0) {
      return in_milliseconds(event.total_period) / static_cast<double>(event.sample_count);
    }
  }
  return 1;
}

std::string meta_of(const Recording& recording) {
  std::vector<std::string> categories;
  categories.reserve(firefox_categories.size());
  const size_t count = firefox_categories.size() - (recording.wall ? 0 : firefox_state_count);
  for (const auto& [name, color] : std::span(firefox_categories).first(count)) {
    categories.push_back(
        formatted(R"({{"name":"{}","color":"{}","subcategories":["Other"]}})", name, color));
  }
  return formatted(
      R"({{"version":{},"preprocessedProfileVersion":{},"product":{},"arguments":{},"oscpu":{},)"
      R"("importedFrom":"perflet","interval":{},"startTime":{},"categories":[{}],)"
      R"("processType":0,"stackwalk":1,"debug":false,"symbolicated":true,)"
      R"("usesOnlyOneStackType":true,"doesNotUseFrameImplementation":true,)"
      R"("sampleUnits":{{"time":"ms","eventDelay":"ms","threadCPUDelta":"ns"}},)"
      R"("sourceCodeIsNotOnSearchfox":true,"markerSchema":[],"pausedRanges":[],)"
      R"("extensions":{{"length":0,"id":[],"name":[],"baseURL":[]}}}})",
      gecko_version, processed_version, quoted_name(recording.file_name),
      quoted_name(recording.command), quoted_name("Linux " + recording.os_release),
      interval_of(recording.profile), in_milliseconds(recording.wall_time),
      joined(categories, ","));
}

// The first 16 bytes of the build id as a little-endian GUID, and an age of 0.
std::string breakpad_id(const stacks::Origin& origin) {
  auto id = origin.build_id.padded;
  std::reverse(&id[0], &id[4]);
  std::reverse(&id[4], &id[6]);
  std::reverse(&id[6], &id[8]);
  std::string text;
  for (const std::byte byte : std::span(id).first(16)) {
    text += formatted("{:02X}", std::to_integer<u8>(byte));
  }
  return text + "0";
}

std::string libraries_of(const FirefoxFrames& frames) {
  std::vector<std::string> libraries;
  libraries.reserve(frames.libraries.size());
  for (const auto& [origin, name] : frames.libraries) {
    const std::string id = in_hex(origin->build_id);
    libraries.push_back(
        formatted(R"({{"name":{0},"debugName":{0},"path":{1},"debugPath":{1},"breakpadId":"{2}",)"
                  R"("codeId":{3},"arch":null}})",
                  frames.quoted[name], quoted_name(origin->name), breakpad_id(*origin),
                  id.empty() ? "null" : quoted_name(id)));
  }
  return formatted("[{}]", joined(libraries, ","));
}

void append_track(const Recording& recording, const FirefoxFrames& frames, bool names_event,
                  Track& track, TextBuffer& out) {
  if (!std::ranges::is_sorted(track.samples, {}, &Profile::Sample::time)) {
    std::ranges::stable_sort(track.samples, {}, &Profile::Sample::time);
  }

  // A main track is shown under its process's name.
  const std::string suffix = names_event ? formatted(" ({})", track.event->name) : "";
  out.append(formatted(
      R"({{"name":{},"processName":{},"pid":"{}","tid":"{}","isMainThread":{},)"
      R"("processType":"default","processStartupTime":0,"processShutdownTime":null,)"
      R"("registerTime":0,"unregisterTime":null,"pausedRanges":[],"markers":{{"length":0,)"
      R"("category":[],"data":[],"name":[],"phase":[],"startTime":[],"endTime":[]}},)",
      quoted_name(profiles::thread_name(*track.thread) + suffix),
      quoted_name(profiles::thread_name(*track.process) + (track.is_main ? suffix : "")),
      track.thread->pid, track.tid, track.is_main));
  append_firefox_tables(recording.profile, frames, track.samples, recording.first_time, out);
  out.append('}');
}

// What one thread works on.
struct alignas(64) Piece {
  std::span<Track> tracks;
  TextBuffer text;
};

// Enough to be worth a turn, and few enough for their text to stay in the cache.
std::span<Track> take_some(std::span<Track>& tracks) {
  constexpr size_t enough_samples = 1000;
  size_t count = 0;
  for (size_t samples = 0; count < tracks.size() && samples < enough_samples; ++count) {
    samples += tracks[count].samples.size();
  }
  return std::exchange(tracks, tracks.subspan(count)).first(count);
}

}  // namespace

void write_firefox(const Recording& recording, size_t jobs,
                   const std::function<void(std::string_view)>& write) {
  const FirefoxFrames frames(recording.profile);
  std::vector<Track> tracks = split_into_tracks(recording);
  name_tracks(tracks);

  const bool names_events = std::ranges::any_of(
      tracks, [&](const Track& track) { return track.event != tracks[0].event; });
  write(formatted(R"({{"meta":{},"libs":{},"pages":[],"counters":[],"threads":[)",
                  meta_of(recording), libraries_of(frames)));

  std::vector<Piece> pieces(jobs);
  std::span<Track> rest = tracks;
  const auto take = [&](size_t job) {
    pieces[job].tracks = take_some(rest);
    return !rest.empty();
  };
  const auto print = [&](size_t job) {
    auto& [its_tracks, text] = pieces[job];
    text.clear();
    for (Track& track : its_tracks) {
      if (&track != tracks.data()) text.append(',');
      append_track(recording, frames, names_events, track, text);
    }
  };
  Relay::run(jobs, {take, print, [&](size_t job) { write(pieces[job].text.text()); }});
  write("]}\n");
}

}  // namespace perflet::exports
