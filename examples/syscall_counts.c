// Counts system calls by name, and the failed ones by name and error.
//
//   perflet record -e syscall_counts.c -- ls /usr
#include <perflet.h>

PERFLET_COUNTER(calls, perflet_syscall call);
PERFLET_COUNTER(failures, perflet_syscall call, perflet_errno error);

SEC("raw_syscalls:sys_enter")
int enter(struct perflet_sys_enter* call) {
  perflet_count(calls, call->nr);
  return 0;
}

SEC("raw_syscalls:sys_exit")
int leave(struct perflet_sys_exit* call) {
  // Only the last 4,095 values are errors. rt_sigreturn, whose number is -1 by now, has no result.
  if (call->nr >= 0 && call->ret < 0 && call->ret >= -4095) {
    perflet_count(failures, call->nr, -call->ret);
  }
  return 0;
}
