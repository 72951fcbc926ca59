// Passes the record to a function that is not static.
#include <perflet.h>

__noinline int is_even(struct perflet_sys_enter* call) {
  const uint64_t descriptor = call->args[0];
  return descriptor % 2 == 0;
}

SEC("syscalls:sys_enter_epoll_pwait")
int keep_even(struct perflet_sys_enter* call) {
  return is_even(call);
}
