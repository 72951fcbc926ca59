#pragma once

#include <array>
#include <optional>

#include "stacks/profile.h"

namespace perflet::stacks {

// "on CPU", "blocked" or "runnable".
std::string_view name_of(ThreadState state);

// The time of the threads of a `record --off-cpu`, on a CPU and off it. Most of that is usually
// the sleep of threads that have nothing to do, so threads are ranked and put in a few groups.
class WallTime {
 public:
  struct Group {
    u64 total() const { return times[0] + times[1] + times[2]; }

    // "server (1234)", "cc1 (300 threads)", "8 idle threads". It may hold any bytes.
    std::string label;

    // Of its threads, each once, if the label has none.
    std::vector<std::string> names;

    // In nanoseconds, by ThreadState.
    std::array<u64, 3> times{};
    u64 sample_count = 0;
    bool is_idle = false;
  };

  // Of the threads that `tasks` keeps. Nothing, if the profile has no waits.
  static std::optional<WallTime> of(const Profile& profile, const Selection& tasks = {});

  // Nothing for an event that has no part in it.
  std::optional<ThreadState> state_of(size_t event) const { return states_[event]; }

  // The most active first, and the idle threads last.
  const std::vector<Group>& groups() const { return groups_; }

  // By an index of the profile's threads.
  std::optional<u32> group_of(size_t thread) const { return groups_of_threads_[thread]; }

 private:
  std::vector<std::optional<ThreadState>> states_;
  std::vector<Group> groups_;
  std::vector<std::optional<u32>> groups_of_threads_;
};

// A wait's stack from the caller of the scheduler, whose own frames are the same for all. Never
// empty.
std::span<const u32> without_scheduler(const Profile& profile, std::span<const u32> stack);

}  // namespace perflet::stacks
