#include "profiles/wall_event.h"

#include "base/numbering.h"

namespace perflet::profiles {
namespace {

using stacks::Profile;
using stacks::ThreadState;

// By ThreadState.
constexpr std::array<std::string_view, 3> state_frames{"[on CPU]", "[blocked]", "[runnable]"};

}  // namespace

void add_wall_event(Profile& profile, const stacks::WallTime& time) {
  const u32 first_place = profile.places.size();
  for (const std::string_view name : state_frames) {
    profile.places.push_back({{.index = static_cast<u32>(profile.places.size())}, {{{name}}}});
  }

  const auto add_stack = [&](u32 original, ThreadState state) {
    std::span stack = profile.stack(original);
    if (state != ThreadState::on_cpu) stack = without_scheduler(profile, stack);
    std::vector<u32> places(std::from_range, stack);
    places.push_back(first_place + std::to_underlying(state));
    return profile.add_stack(places);
  };

  Profile::Event event{.name = "wall-time", .counts_nanoseconds = true};
  HashMap<u64, u32> stacks;
  const size_t count = profile.samples.size();
  for (size_t at = 0; at < count; ++at) {
    Profile::Sample copy = profile.samples[at];
    const std::optional<ThreadState> state = time.state_of(copy.event);
    if (!state) continue;

    const auto [known, is_new] = stacks.try_emplace(pair_key(copy.stack, copy.event));
    if (is_new) known.value() = add_stack(copy.stack, *state);
    copy.stack = known->second;
    copy.event = profile.events.size();
    profile.samples.push_back(copy);
    event.sample_count += copy.count;
    event.total_period += copy.period;
  }
  profile.events.push_back(std::move(event));
}

// No other place has a name but no origin.
std::optional<ThreadState> state_at(const Profile::NamedPlace& place) {
  if (place.place.origin != nullptr) return std::nullopt;
  const auto* found = std::ranges::find(state_frames, place.description.frames[0].function);
  if (found == state_frames.end()) return std::nullopt;
  return static_cast<ThreadState>(found - state_frames.begin());
}

}  // namespace perflet::profiles
