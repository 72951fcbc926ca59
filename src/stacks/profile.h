#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "perfdata/reader.h"
#include "stacks/place.h"
#include "stacks/sample_options.h"

namespace perflet::stacks {

enum class ThreadState : u8 { on_cpu, blocked, runnable };

// The selected samples of a recording, with each distinct thread, stack and place stored once.
// Everything is numbered in the order that it was met, so it is the same for any number of jobs.
// Names are as the recording and the binaries spell them, and may hold any bytes.
struct Profile {
  struct Event {
    std::string name;
    bool counts_nanoseconds = false;  // Whether that is the unit of its periods.
    u64 sample_count = 0;
    u64 total_period = 0;
  };

  // A thread that changed its name is one of these for each name.
  struct Thread {
    s32 pid = 0;
    s32 tid = 0;
    std::string name;
  };

  struct Sample {
    u64 time = 0;
    u64 period = 0;
    u32 stack = 0;
    u32 thread = 0;
    u32 event = 0;
    s32 cpu = -1;

    // Of its own address, which precise sampling can make differ from its stack's first.
    u32 place = 0;

    // More than 1 only if samples are merged. `period` is then their sum.
    u32 count = 1;
  };

  struct NamedPlace {
    Place place;
    Description description;
  };

  size_t stack_count() const { return stack_starts.size() - 1; }

  size_t visit_of(size_t sample) const {
    return visit_numbers.empty() ? sample : visit_numbers[sample];
  }

  // Indices of `places`, the innermost first. Never empty: a sample that has no call chain has its
  // own address.
  std::span<const u32> stack(u32 index) const {
    return {&stack_places[stack_starts[index]], stack_starts[index + 1] - stack_starts[index]};
  }

  // Returns its index. `frames` may not be a view of `stack_places`.
  u32 add_stack(std::span<const u32> frames) {
    stack_places.append_range(frames);
    stack_starts.push_back(stack_places.size());
    return stack_count() - 1;
  }

  // One for each of the header's, whether or not it has samples.
  std::vector<Event> events;

  std::vector<Thread> threads;
  std::vector<NamedPlace> places;

  // In the order that they were read, which is by time but for a few that came late.
  std::vector<Sample> samples;

  // If samples were taken out afterwards: which of those that the visitor saw each one is.
  std::vector<size_t> visit_numbers;

  std::vector<u32> stack_places;
  std::vector<size_t> stack_starts{0};

  u64 lost_count = 0;

  // Owns the origins and modules that places refer to.
  std::shared_ptr<const void> owner;
};

// Sees each sample just after it has been added, with the index of its event.
using SampleVisitor = std::function<void(u32, const perfdata::Sample&)>;

// `reader` gives its records by time. Shows progress, and ends with the note on what lacked names
// or whole stacks. With `options.inlining` at `never`, a description has only its last frame.
// Without `visit`, the events that `options.weight` applies to become one.
// A wait counts for as much of it as lies in the selected times.
Profile read_profile(perfdata::Reader& reader, const SampleOptions& options, Detail detail,
                     const SampleVisitor& visit = {});

}  // namespace perflet::stacks
