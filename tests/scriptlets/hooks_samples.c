// Prints each sample, taking DELAY microseconds over it, and a line each second.
#include <perflet.h>
#include <stdio.h>
#include <unistd.h>

SEC("syscalls:sys_enter_epoll_pwait")
int keep(void* call) {
  return 1;
}

const volatile int delay = 0;

SEC("perfhook:sample")
void print(void* ctx, const struct perflet_sample* sample) {
  const struct perflet_sys_enter* call = sample->data;
  printf("%s %d %d %llu %s %d\n", sample->comm, sample->tid, sample->cpu, sample->time,
         sample->event, (int)call->args[0]);
  if (delay) usleep(delay);
}

SEC("perfhook:interval")
void tick(void* ctx) {
  puts("tick");
}
