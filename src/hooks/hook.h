#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/integers.h"

struct perflet_sample;

namespace perflet::hooks {

// When a hook runs. `poll` is many times a second, and only for perflet's own.
enum class Point { record_start, poll, interval, sample, record_end, test };

struct Occasion {
  // The samples recorded so far.
  u64 samples = 0;

  // For Point::sample.
  const perflet_sample* sample = nullptr;
};

// A function of a scriptlet that runs in user space: native code, or BPF in the uBPF machine.
struct Hook {
  Point point = Point::record_start;

  // For messages: "count.c: the hook `report` on record_end".
  std::string description;

  // Returns the function's result, or 0 if it has none. Throws if it finds a fault.
  std::function<s64(const Occasion&)> run;

  // One of perflet's own, which cannot crash or hang.
  bool is_built_in = false;
};

}  // namespace perflet::hooks
