#pragma once

#include <string_view>

// The events of `record --off-cpu`. Each sample is one wait: it has the stack at which the thread
// left its CPU, its period is the length of the wait in nanoseconds, and its time is the end.
namespace perflet::stacks {

// From leaving the CPU until being woken.
inline constexpr std::string_view blocked_event_name = "blocked-time";

// Preempted or woken, and waiting for a CPU.
inline constexpr std::string_view runnable_event_name = "runnable-time";

inline bool is_wait_event(std::string_view name) {
  return name == blocked_event_name || name == runnable_event_name;
}

}  // namespace perflet::stacks
