// Prints how many system calls were made in each second, while the recording runs.
//
//   perflet record -e syscall_rate.c -p PID
#include <perflet.h>
#include <stdio.h>

// The kernel's side and the hooks share this variable.
u64 calls;

SEC("raw_syscalls:sys_enter")
int count(struct perflet_sys_enter* call) {
  __sync_fetch_and_add(&calls, 1);
  return 0;
}

// The count is never reset, so no call is lost between reading and clearing it.
SEC("perfhook:interval")
void each_second(void* ctx) {
  static u64 before;
  const u64 now = calls;
  printf("%10llu calls/s\n", now - before);
  before = now;
}

SEC("perfhook:record_end")
void total(void* ctx) {
  printf("%10llu calls in all\n", calls);
}
