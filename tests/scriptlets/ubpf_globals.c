// Both sides use the same variables, and the same function.
#include <perflet.h>

extern int ubpf_printf(const char* format, ...);

#ifndef STORAGE
#define STORAGE
#endif

STORAGE u64 calls;
STORAGE u64 countdown = 200;

static __attribute__((noinline)) void add(u64 amount) {
  __sync_fetch_and_add(&calls, amount);
}

SEC("UBPF;perf_record_start")
void start(void) {
  add(1000);
}

SEC("syscalls:sys_enter_epoll_pwait")
int count_call(void* record) {
  add(1);
  --countdown;
  return 0;
}

SEC("UBPF;perf_record_end")
void first(void) {
  ubpf_printf("calls %llu\n", calls);
}

SEC("UBPF;perf_record_end")
static void second(void) {
  ubpf_printf("countdown %llu\n", countdown);
}
