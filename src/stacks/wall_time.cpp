#include "stacks/wall_time.h"

#include <algorithm>

#include "base/format.h"
#include "base/numbering.h"
#include "stacks/waits.h"

namespace perflet::stacks {
namespace {

using States = std::vector<std::optional<ThreadState>>;

// An idle thread is active for less than a twentieth of its own time, and for less than a tenth as
// long as the most active one. The second keeps a server that is only lightly loaded in view.
constexpr u64 idle_part_of_own = 20;
constexpr u64 idle_part_of_first = 10;

// On a busy machine even such a thread waits a while for a CPU, so that counts only from a quarter
// of its time.
constexpr u64 starved_part = 4;

// Beyond this many active threads, those with less than a tenth of the activity go by their names.
constexpr size_t most_single_threads = 8;
constexpr u64 single_part_of_all = 10;

constexpr size_t most_active_groups = 10;

// One thread under all its names, or several.
struct Pool {
  void take(const Pool& other) {
    for (size_t state = 0; state < group.times.size(); ++state) {
      group.times[state] += other.group.times[state];
    }
    group.sample_count += other.group.sample_count;
    activity += other.activity;
    thread_count += other.thread_count;
    members.append_range(other.members);
  }

  WallTime::Group group;
  const Profile::Thread* latest = nullptr;
  std::vector<u32> members;  // Indices of the profile's threads.
  size_t thread_count = 0;

  // All its time but for that in the one stack where it was blocked the longest. That is where a
  // thread without work rests, whether it stays there or wakes now and then to look.
  u64 activity = 0;
};

States states_of(const Profile& profile) {
  States states;
  bool has_cpu_time = false;
  for (const Profile::Event& event : profile.events) {
    std::optional<ThreadState>& state = states.emplace_back();
    if (!event.counts_nanoseconds) continue;
    if (is_wait_event(event.name)) {
      state = event.name == blocked_event_name ? ThreadState::blocked : ThreadState::runnable;
    } else if (!std::exchange(has_cpu_time, true)) {
      state = ThreadState::on_cpu;
    }
  }
  return states;
}

void rank(std::vector<Pool>& pools) {
  std::ranges::stable_sort(pools, std::greater(), [](const Pool& pool) {
    return std::pair(pool.activity, pool.group.total());
  });
}

// Where a thread was blocked the longest, and when it was last heard of.
struct Rest {
  u64 length = 0;
  u32 stack = 0;
  u64 last_time = 0;
};

bool waits_for_child(const Profile& profile, u32 stack) {
  return std::ranges::any_of(profile.stack(stack), [&](u32 place) {
    const std::string_view name = profile.places[place].description.frames.back().function;
    return name == "do_wait" || name == "kernel_wait4" || name == "kernel_clone" ||
           name.contains("sigsuspend");
  });
}

// A process that comes and goes is a step of some job, like a `sleep` in a build. Its waits hold
// that job up, unless they are only for a later step.
void count_activity(const Profile& profile, std::span<const Rest> rests, std::span<Pool> pools) {
  constexpr u64 percent_of_a_resident = 90;

  u64 longest = 0;
  u64 end = 0;
  for (size_t at = 0; at < pools.size(); ++at) {
    longest = std::max(longest, pools[at].group.total());
    end = std::max(end, rests[at].last_time);
  }
  for (size_t at = 0; at < pools.size(); ++at) {
    Pool& pool = pools[at];
    const bool is_step = pool.latest->pid == pool.latest->tid && rests[at].last_time < end &&
                         pool.group.total() < longest / 100 * percent_of_a_resident &&
                         rests[at].length > 0 && !waits_for_child(profile, rests[at].stack);
    pool.activity = pool.group.total() - (is_step ? 0 : rests[at].length);
  }
}

std::vector<Pool> ranked_threads(const Profile& profile, const States& states,
                                 const Selection& tasks) {
  std::vector<Pool> pools;
  std::vector<std::optional<u32>> pools_of_threads(profile.threads.size());
  Numbering<u64> numbers;
  for (u32 index = 0; index < profile.threads.size(); ++index) {
    const Profile::Thread& thread = profile.threads[index];
    if (!tasks.keeps(0, 0, thread.pid, thread.tid, thread.name)) continue;
    const auto [number, is_new] = numbers.add(pair_key(thread.pid, thread.tid));
    if (is_new) pools.push_back({.thread_count = 1});
    pools[number].latest = &thread;
    pools[number].members.push_back(index);
    pools_of_threads[index] = number;
  }

  HashMap<u64, u64> blocked_by_stack;
  std::vector<Rest> rests(pools.size());
  for (const Profile::Sample& sample : profile.samples) {
    const auto state = states[sample.event];
    const auto pool = pools_of_threads[sample.thread];
    if (!state || !pool) continue;
    pools[*pool].group.times[std::to_underlying(*state)] += sample.period;
    pools[*pool].group.sample_count += sample.count;
    Rest& rest = rests[*pool];
    rest.last_time = std::max(rest.last_time, sample.time);
    if (state == ThreadState::blocked) {
      const u64 so_far = blocked_by_stack[pair_key(*pool, sample.stack)] += sample.period;
      if (so_far > rest.length) rest = {so_far, sample.stack, rest.last_time};
    }
  }

  count_activity(profile, rests, pools);
  for (Pool& pool : pools) {
    pool.group.label = formatted("{} ({})", pool.latest->name, pool.latest->tid);
  }
  std::erase_if(pools, [](const Pool& pool) { return pool.group.sample_count == 0; });
  rank(pools);
  return pools;
}

std::vector<Pool> pooled_by_name(std::span<const Pool> threads) {
  u64 all_activity = 0;
  for (const Pool& thread : threads) all_activity += thread.activity;

  std::vector<Pool> pools;
  HashMap<std::string_view, size_t> by_name;
  for (const Pool& thread : threads) {
    const std::string& name = thread.latest->name;
    if (thread.activity > all_activity / single_part_of_all ||
        by_name.try_emplace(name, pools.size()).second) {
      pools.push_back(thread);
      continue;
    }
    Pool& pool = pools[by_name[name]];
    pool.take(thread);
    pool.group.label = formatted("{} ({} threads)", name, pool.thread_count);
  }
  rank(pools);
  return pools;
}

Pool pooled(std::span<const Pool> pools, std::string_view adjective) {
  Pool all;
  StringTable names;
  for (const Pool& pool : pools) {
    all.take(pool);
    names.add(pool.latest->name);
  }
  all.group.names.assign(names.strings().begin(), names.strings().end());
  all.group.label =
      formatted("{} {} thread{}", all.thread_count, adjective, all.thread_count > 1 ? "s" : "");
  return all;
}

bool is_idle(const Pool& thread, const Pool& first) {
  const u64 total = thread.group.total();
  const u64 runnable = thread.group.times[std::to_underlying(ThreadState::runnable)];
  return runnable < total / starved_part &&
         thread.activity - runnable <
             std::min(total / idle_part_of_own, first.activity / idle_part_of_first);
}

std::vector<Pool> grouped(std::vector<Pool> threads) {
  std::vector<Pool> pools;
  std::vector<Pool> idle;
  for (Pool& thread : threads) {
    (!pools.empty() && is_idle(thread, pools[0]) ? idle : pools).push_back(std::move(thread));
  }

  if (pools.size() > most_single_threads) pools = pooled_by_name(pools);
  if (pools.size() > most_active_groups) {
    Pool others = pooled(std::span(pools).subspan(most_active_groups - 1), "other");
    pools.resize(most_active_groups);
    pools.back() = std::move(others);
  }
  if (!idle.empty()) pools.emplace_back(pooled(idle, "idle")).group.is_idle = true;
  return pools;
}

}  // namespace

std::string_view name_of(ThreadState state) {
  constexpr std::array names{"on CPU", "blocked", "runnable"};
  return names[std::to_underlying(state)];
}

std::optional<WallTime> WallTime::of(const Profile& profile, const Selection& tasks) {
  const auto has_waits = [](const Profile::Event& event) {
    return event.counts_nanoseconds && event.sample_count > 0 && is_wait_event(event.name);
  };
  if (std::ranges::none_of(profile.events, has_waits)) return std::nullopt;

  WallTime time;
  time.states_ = states_of(profile);
  time.groups_of_threads_.resize(profile.threads.size());
  for (Pool& pool : grouped(ranked_threads(profile, time.states_, tasks))) {
    for (const u32 thread : pool.members) time.groups_of_threads_[thread] = time.groups_.size();
    time.groups_.push_back(std::move(pool.group));
  }
  return time;
}

std::span<const u32> without_scheduler(const Profile& profile, std::span<const u32> stack) {
  size_t start = 0;
  for (size_t at = 0; at + 1 < stack.size(); ++at) {
    const auto& [place, description] = profile.places[stack[at]];
    if (!place.is_in_kernel) break;
    const std::string_view name = description.frames.back().function;
    if (name == "__schedule" || name == "schedule" || name.starts_with("preempt_schedule")) {
      start = at + 1;
    }
  }
  return stack.subspan(start);
}

}  // namespace perflet::stacks
