#pragma once

#include <ctime>

#include "base/integers.h"

namespace perflet::record {

// The clock of every record. JIT compilers stamp their code with it too.
constexpr clockid_t record_clock = CLOCK_MONOTONIC;

constexpr u64 nanoseconds(timespec time) {
  return static_cast<u64>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

inline u64 now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return nanoseconds(time);
}

}  // namespace perflet::record
