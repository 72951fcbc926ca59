#include "report/wait_blame.h"

#include <ranges>

#include "base/text.h"
#include "base/text_buffer.h"
#include "stacks/libraries.h"

namespace perflet::report {
namespace {

using stacks::Profile;
using stacks::ThreadState;

struct Blame {
  size_t position = 0;
  std::string_view call;  // What the function there has called, if that is known.
};

std::string_view function_at(const Profile& profile, u32 place) {
  return profile.places[place].description.frames.back().function;
}

// The system call, or else the way into the kernel, such as a page fault.
std::string_view entry_of(const Profile& profile, std::span<const u32> kernel_frames) {
  for (const u32 place : kernel_frames | std::views::reverse) {
    const std::string_view name = function_at(profile, place);
    if (name.starts_with("__") && name.contains("_sys_")) return cut(name, "_sys_").second;
  }
  return kernel_frames.empty() ? "" : function_at(profile, kernel_frames.back());
}

Blame blame_in(const Profile& profile, std::span<const u32> stack) {
  const auto place_at = [&](size_t at) -> auto& { return profile.places[stack[at]].place; };
  size_t user_start = 0;
  while (user_start < stack.size() && place_at(user_start).is_in_kernel) ++user_start;
  if (user_start == stack.size() || place_at(user_start).is_cut) return {};

  Blame blame{user_start};
  for (size_t at = user_start; at < stack.size() && place_at(at).origin != nullptr; ++at) {
    if (stacks::is_standard_library(place_at(at).origin->name)) continue;
    blame.position = at;
    break;
  }
  if (blame.position > user_start) blame.call = function_at(profile, stack[blame.position - 1]);

  // libc's `syscall` says nothing.
  if (blame.call.empty() || blame.call == "syscall") {
    blame.call = entry_of(profile, stack.first(user_start));
  }

  // All waits of a runtime come from a few places of its own.
  for (size_t at = blame.position; at < stack.size(); ++at) {
    const stacks::Origin* origin = place_at(at).origin;
    if (origin != nullptr && origin->is_generated() && !function_at(profile, stack[at]).empty()) {
      return {at, blame.call};
    }
  }
  return blame;
}

// Without parameters, versions and the marks of clones and of glibc's aliases.
std::string_view plain_name(std::string_view function) {
  remove_prefix(function, "__GI_");
  while (remove_prefix(function, "_")) continue;
  return function.substr(0, function.find_first_of("(@."));
}

std::string blocked_in(std::string_view call) {
  const std::string state(name_of(ThreadState::blocked));
  const std::string_view name = plain_name(call);
  return name.empty() ? state : state + " in " + one_line(name);
}

}  // namespace

WaitBlame::WaitBlame(Profile& profile, stacks::WallTime time, bool keeps_callees)
    : time_(std::move(time)), first_stack_(profile.stack_count()) {
  for (const auto state : {ThreadState::on_cpu, ThreadState::blocked, ThreadState::runnable}) {
    activities_.add(name_of(state));
  }

  struct Moved {
    u32 stack;
    u32 place;
  };
  std::vector<std::optional<Moved>> moves(first_stack_);
  for (Profile::Sample& sample : profile.samples) {
    if (time_.state_of(sample.event).value_or(ThreadState::on_cpu) == ThreadState::on_cpu) continue;

    std::optional<Moved>& moved = moves[sample.stack];
    if (!moved) {
      const std::span stack = without_scheduler(profile, profile.stack(sample.stack));
      const auto [position, call] = blame_in(profile, stack);
      const u32 place = stack[position];
      const std::span shown = stack.subspan(keeps_callees ? 0 : position);
      moved = Moved{profile.add_stack(std::vector(std::from_range, shown)), place};
      blocked_activities_.push_back(activities_.add(blocked_in(call)));
    }
    sample.stack = moved->stack;
    sample.place = moved->place;
  }
}

std::optional<u32> WaitBlame::activity_of(const Profile::Sample& sample) const {
  const std::optional<ThreadState> state = time_.state_of(sample.event);
  if (!state) return std::nullopt;
  return state == ThreadState::blocked ? blocked_activities_[sample.stack - first_stack_]
                                       : std::to_underlying(*state);
}

}  // namespace perflet::report
