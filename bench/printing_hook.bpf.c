// Prints a line for each call, and their number at the end.
#include <perflet.h>
#include <stdio.h>

u64 calls;

SEC("syscalls:sys_enter_epoll_pwait")
int keep(void* call) {
  __sync_fetch_and_add(&calls, 1);
  return 1;
}

SEC("perfhook:sample")
void print(void* ctx, const struct perflet_sample* sample) {
  const struct perflet_sys_enter* call = sample->data;
  printf("call %s %d %d\n", sample->comm, sample->tid, (int)call->args[0]);
}

SEC("perfhook:record_end")
void report(void* ctx) {
  printf("total %llu\n", calls);
}
