// Writes a recording of what happened just before each slow call of a function: libc's fsync, or
// the one that POINT names. Between those, nothing touches the disk.
//
//   perflet record --overwrite -g -e cpu-clock --off-cpu
//       --switch-output-event before_slow_call.c --switch-max-files 20
//       --clang-opt "-DPOINT='\"exec=./server;handle\"'" --set min_ms=50 -- ./server
//   perflet flamegraph -i perf.data.2026031409265358
//
// The last sample in each file is the call itself, with its duration.
#include <perflet.h>

#ifndef POINT
#define POINT "exec=libc;fsync"
#endif

const volatile u64 min_ms = 10;

SEC(POINT "%call")
int slow_call(struct pt_regs* ctx) {
  return !perflet_unread(duration) && perflet_arg(duration) >= min_ms * 1000000;
}
