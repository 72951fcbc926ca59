// Charts how long the calls of a function take: libc's malloc, or the one that POINT names.
//
//   perflet record -e function_latency.c -- ./program
//   perflet record -e function_latency.c --clang-opt "-DPOINT='\"exec=./app;parse\"'" -- ./app
//
// Without `exec=FILE;`, the function is the kernel's.
#include <perflet.h>

#ifndef POINT
#define POINT "exec=libc;malloc"
#endif

PERFLET_TIME_HISTOGRAM(latency);

// `%call` fires once for each finished call, also in a function that recurses.
SEC(POINT "%call")
int finished(struct pt_regs* ctx) {
  if (!perflet_unread(duration)) perflet_observe(latency, perflet_arg(duration));
  return 0;
}
