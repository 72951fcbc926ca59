#pragma once

#include <atomic>

#include "base/integers.h"

namespace perflet::hooks {

// The memory that perflet shares with the process that runs its hooks.
struct Status {
  enum class Stage { starting, recording, ending, finished };
  static constexpr int no_hook = -1;

  // Written by the hooks' process.
  std::atomic<Stage> stage = Stage::starting;
  std::atomic<int> running_hook = no_hook;  // An index of the table.
  std::atomic<bool> has_failed = false;
  std::atomic<bool> has_printed = false;
  std::atomic<u64> skipped_samples = 0;

  // Written by perflet.
  std::atomic<u64> samples = 0;
  std::atomic<bool> must_skip_samples = false;
};

}  // namespace perflet::hooks
