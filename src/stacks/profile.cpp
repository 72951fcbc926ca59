#include "stacks/profile.h"

#include "base/numbering.h"
#include "base/progress.h"
#include "stacks/function_choice.h"
#include "stacks/sample_stream.h"
#include "stacks/weights.h"

namespace perflet::stacks {
namespace {

class Collector {
 public:
  Collector(SampleStream& stream, const SampleOptions& options, Profile& profile)
      : stream_(stream),
        ignores_stacks_(options.ignores_stacks),
        merges_(options.merges_samples && !stream.calls().are_recorded()),
        profile_(profile) {}

  void add(u32 event, const perfdata::Sample& sample, u64 period, const Thread& thread) {
    const Stack stack = ignores_stacks_ ? Stack() : stream_.stack_of(event, sample, thread);
    const bool starts_there = !stack.frames.empty() && stack.frames[0].address == sample.ip;
    const u32 place = starts_there
                          ? stack.frames[0].place
                          : stream_.stacks().frame_at(thread, sample.cpu_mode, sample.ip).place;

    const u32 its_stack = stack.frames.empty() ? index_of_lone(place) : index_of(stack);
    const u32 its_thread = index_of(sample, thread);
    if (merges_) {
      if (its_stack >= latest_samples_.size()) latest_samples_.resize(2 * its_stack + 1, no_sample);
      if (const size_t latest = latest_samples_[its_stack]; latest != no_sample) {
        Profile::Sample& it = profile_.samples[latest];
        if (it.thread == its_thread && it.event == event && it.cpu == sample.cpu &&
            it.place == place && it.count != no_sample) {
          it.time = sample.time;
          it.period += period;
          ++it.count;
          return;
        }
      }
      latest_samples_[its_stack] = profile_.samples.size();
    }
    profile_.samples.emplace_back(sample.time, period, its_stack, its_thread, event, sample.cpu,
                                  place);
  }

 private:
  static constexpr u32 no_sample = ~0U;

  u32 index_of_lone(u32 place) {
    if (place >= lone_stacks_.size()) lone_stacks_.resize(2 * place + 1);
    if (lone_stacks_[place] == 0) {
      places_.assign(1, place);
      lone_stacks_[place] = index_of_places() + 1;
    }
    return lone_stacks_[place] - 1;
  }

  u32 index_of(const Stack& stack) {
    if (stack.frames.size() == 1 && !stack.is_cut()) return index_of_lone(stack.frames[0].place);

    places_.clear();
    for (const Frame& frame : stack.frames) places_.push_back(frame.place);
    if (stack.is_cut()) places_.push_back(Places::cut_index);
    return index_of_places();
  }

  u32 index_of_places() {
    // Two stacks with one hash take the numbers that follow it.
    for (u64 key = Hash()(text_of(std::as_bytes(std::span(places_))));; ++key) {
      const auto [known, is_new] = stacks_.try_emplace(key, profile_.stack_count());
      if (is_new) return profile_.add_stack(places_);
      if (std::ranges::equal(profile_.stack(known->second), places_)) return known->second;
    }
  }

  u32 index_of(const perfdata::Sample& sample, const Thread& thread) {
    const u64 ids = pair_key(sample.pid, sample.tid);
    const auto name = reinterpret_cast<uintptr_t>(thread.name.data());
    const auto [known, is_new] = threads_.try_emplace({ids, name}, profile_.threads.size());
    if (is_new) profile_.threads.push_back({sample.pid, sample.tid, name_of(thread, sample.tid)});
    return known->second;
  }

  SampleStream& stream_;
  bool ignores_stacks_;
  bool merges_;
  Profile& profile_;
  std::vector<u32> places_;
  std::vector<u32> lone_stacks_;     // By place, and counted from 1.
  std::vector<u32> latest_samples_;  // By stack.
  HashMap<u64, u32> stacks_;
  HashMap<std::pair<u64, u64>, u32> threads_;
};

// The tables that find places and stacks are let go at the end, and make room for the results.
void collect(SampleStream& stream, const SampleOptions& options,
             const std::optional<Weights>& weights, const SampleVisitor& visit, Profile& profile,
             const std::function<void()>& after_batch) {
  Collector collector(stream, options, profile);
  const auto add = [&](u32 event, const perfdata::Sample& sample, const Thread& thread) {
    if (weights && !weights->has(event)) return;
    collector.add(event, sample, weights ? weights->of(event, sample) : sample.period, thread);
    if (visit) visit(event, sample);
  };
  while (stream.read(add, [](const perfdata::Entry&) {})) after_batch();
  stream.places().close();
}

// Weights have one unit whatever their events, so the first of those takes the samples of all.
void join_events(const Weights& weights, const Selection& selection, Profile& profile) {
  std::vector<u32> events;
  for (u32 event = 0; event < profile.events.size(); ++event) {
    if (weights.has(event) && selection.keeps_event(profile.events[event].name)) {
      events.push_back(event);
    }
  }
  if (events.size() < 2) return;
  profile.events[events[0]].name += formatted(" and {} more", events.size() - 1);
  for (Profile::Sample& sample : profile.samples) sample.event = events[0];
}

void count_samples(Profile& profile) {
  for (const Profile::Sample& sample : profile.samples) {
    profile.events[sample.event].sample_count += sample.count;
    profile.events[sample.event].total_period += sample.period;
  }
}

// Has the workers describe places while more are still being met.
class Namer {
 public:
  Namer(SampleStream& stream, bool joins_tiers) : stream_(stream), joins_tiers_(joins_tiers) {}

  void send_new(size_t least_count) {
    constexpr size_t largest_part = 2048;
    const Places& places = stream_.places();
    while (places.size() - sent_count_ >= least_count) {
      const auto part = std::make_shared<Part>(std::min(places.size() - sent_count_, largest_part));
      for (Profile::NamedPlace& named : *part) named.place = places[sent_count_++];
      parts_.push_back(part);
      results_.push_back(stream_.workers().add(
          [&stream = stream_, joins = joins_tiers_, part] { describe(stream, joins, *part); }));
    }
  }

  std::vector<Profile::NamedPlace> finish() {
    send_new(1);
    stream_.workers().wait_for(results_);

    std::vector<Profile::NamedPlace> all;
    all.reserve(sent_count_);
    for (const auto& part : parts_) {
      std::ranges::move(std::exchange(*part, {}), std::back_inserter(all));
    }
    return all;
  }

 private:
  using Part = std::vector<Profile::NamedPlace>;

  static void describe(const SampleStream& stream, bool joins_tiers, Part& part) {
    for (auto& [place, description] : part) {
      description = stream.describe(place);
      std::vector<Description::Frame>& frames = description.frames;
      if (!place.shows_inlined_calls) frames.erase(frames.begin(), frames.end() - 1);
      if (joins_tiers && place.origin != nullptr && place.origin->is_generated()) {
        frames.back().function = without_tier(frames.back().function);
      }
    }
  }

  SampleStream& stream_;
  bool joins_tiers_;
  size_t sent_count_ = 0;
  std::vector<std::shared_ptr<Part>> parts_;
  std::vector<std::future<void>> results_;
};

Shortfalls find_unnamed(const Profile& profile) {
  std::vector<u64> counts(profile.stack_count());
  for (const Profile::Sample& sample : profile.samples) counts[sample.stack] += sample.count;

  std::vector<bool> is_named;
  is_named.reserve(profile.places.size());
  for (const auto& [place, description] : profile.places) {
    is_named.push_back(!description.frames.back().function.empty());
  }

  Shortfalls shortfalls;
  for (u32 stack = 0; stack < counts.size(); ++stack) {
    if (counts[stack] == 0) continue;
    shortfalls.add_samples(counts[stack]);
    for (bool is_innermost = true; const u32 index : profile.stack(stack)) {
      if (!is_named[index]) shortfalls.add_unnamed(profile.places[index].place, is_innermost);
      is_innermost = false;
    }
  }
  return shortfalls;
}

}  // namespace

Profile read_profile(perfdata::Reader& reader, const SampleOptions& options, Detail detail,
                     const SampleVisitor& visit) {
  std::optional<Weights> weights;
  if (!options.weight.empty()) weights.emplace(reader.header(), options.weight).require_any();

  const auto stream = std::make_shared<SampleStream>(reader, options, detail);
  stream->clip_waits();
  Profile profile{.owner = stream};

  // Pages that are never touched cost nothing, and growing would touch each twice.
  constexpr u64 usual_least_sample = 40;
  constexpr u64 largest_guess = u64{256} << 20;
  const u64 size = std::min(reader.container().size, largest_guess);
  profile.samples.reserve(size / usual_least_sample);
  profile.stack_places.reserve(size / sizeof(u64));
  {
    Progress progress("reading", reader.container().size);
    Namer namer(*stream, options.names.demangles);
    collect(*stream, options, weights, visit, profile, [&] {
      constexpr size_t worth_a_task = 512;
      namer.send_new(worth_a_task);
      progress.show(stream->bytes_read());
    });
    profile.places = namer.finish();
  }
  if (!options.functions.empty()) keep_samples_under(options.functions, stream->calls(), profile);
  for (const perfdata::Event& event : reader.header().events) {
    profile.events.push_back({event.name, perfdata::is_clock(event.attribute)});
  }
  if (weights && !visit) join_events(*weights, stream->selection(), profile);
  for (size_t event = 0; weights && event < profile.events.size(); ++event) {
    if (weights->has(event)) profile.events[event].name += " by " + options.weight;
  }
  count_samples(profile);
  profile.lost_count = stream->lost_count();
  stream->finish(find_unnamed(profile));
  return profile;
}

}  // namespace perflet::stacks
