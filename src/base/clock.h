#pragma once

#include <ctime>

#include "base/integers.h"

namespace perflet {

constexpr u64 nanoseconds_per_millisecond = 1'000'000;
constexpr u64 nanoseconds_per_second = 1'000'000'000;

constexpr u64 nanoseconds(timespec time) {
  return static_cast<u64>(time.tv_sec) * nanoseconds_per_second + time.tv_nsec;
}

constexpr double in_milliseconds(u64 nanoseconds) {
  return static_cast<double>(nanoseconds) / nanoseconds_per_millisecond;
}

inline u64 now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return nanoseconds(time);
}

}  // namespace perflet
