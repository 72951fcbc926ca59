#pragma once

#include <string>
#include <string_view>

#include "stacks/profile.h"

// How every picture and export names and classes what is on a stack.
namespace perflet::profiles {

// The three before the last are in the order of stacks::ThreadState.
enum class FrameKind : u8 {
  native,
  inlined,
  kernel,
  generated,
  unknown,
  cut,
  on_cpu,
  blocked,
  runnable,
  thread
};

std::string_view name_of(FrameKind kind);

// The last part of the origin's path. Empty if nothing was mapped.
std::string_view module_name(const stacks::Place& place);

// `frame` is an index of the description's frames.
FrameKind frame_kind(const stacks::Profile::NamedPlace& place, size_t frame);

// The function, or else "[module]", "[unknown]" or "[truncated]". It may hold any bytes.
std::string frame_name(const stacks::Profile::NamedPlace& place, size_t frame);

// Never empty.
std::string thread_name(const stacks::Profile::Thread& thread);

// `printable`, as JSON.
std::string quoted_name(std::string_view text);

}  // namespace perflet::profiles
