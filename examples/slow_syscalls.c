// Charts the system calls that take at least `min_us` microseconds, and keeps each as a sample.
//
//   perflet record -e slow_syscalls.c --set min_us=5000 -- ./program
//   perflet script
#include <perflet.h>

const volatile u64 min_us = 1000;

PERFLET_TIMER(in_call);
PERFLET_TIME_HISTOGRAM(slow, perflet_syscall call);

SEC("raw_syscalls:sys_enter")
int enter(struct perflet_sys_enter* call) {
  perflet_start(in_call);
  return 0;
}

SEC("raw_syscalls:sys_exit")
int leave(struct perflet_sys_exit* call) {
  // 0 means that the entry was not seen, as when a new child returns from fork.
  const u64 elapsed = perflet_stop(in_call);
  if (elapsed == 0 || elapsed < min_us * 1000) return 0;

  perflet_observe(slow, elapsed, call->nr);
  return 1;
}
