// The hook on POINT goes wrong in the way that `how` chooses.
#include <perflet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef POINT
#define POINT "test"
#endif

char how[16] = "crash";
static int* volatile nowhere;
static volatile bool forever = true;

SEC("syscalls:sys_enter_epoll_pwait")
int keep(void* call) {
  return 1;
}

SEC("perfhook:" POINT)
int faulty(void* ctx) {
  fputs("running\n", stderr);
  if (strcmp(how, "crash") == 0) *nowhere = 1;
  if (strcmp(how, "abort") == 0) abort();
  if (strcmp(how, "exit") == 0) exit(3);
  while (strcmp(how, "hang") == 0 && forever) {
  }
  if (strcmp(how, "stray") == 0) {
    for (int i = 0; i < 2; ++i) printf("%d\n", jit_helper__map_lookup_elem(ctx, how, &i, &i));
    return 0;
  }
  return 7;
}

SEC("perfhook:record_end")
void last(void* ctx) {
  puts("last");
}
