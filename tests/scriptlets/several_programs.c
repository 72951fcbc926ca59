// Two programs that share globals and subprograms. Keeps the exit of every call whose descriptor
// is a multiple of ten, and the entry of the first three calls.
#include <perflet.h>

const volatile u32 step = 10;
u32 entries_left = 3;
static u32 descriptor;

static __noinline bool divides(u32 divisor, u32 number) {
  return number % divisor == 0;
}

__noinline int take_entry(void) {
  if (entries_left == 0) return 0;
  --entries_left;
  return 1;
}

SEC("syscalls:sys_enter_epoll_pwait")
int on_enter(struct perflet_sys_enter* call) {
  descriptor = call->args[0];
  return take_entry();
}

SEC("syscalls:sys_exit_epoll_pwait")
int on_exit(struct perflet_sys_exit* call) {
  return divides(step, descriptor);
}
