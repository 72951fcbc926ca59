// Needs version 4 of the instruction set.
#include <perflet.h>

// clang needs no division for a constant.
int hundred = 100;

SEC("syscalls:sys_enter_epoll_pwait")
int every_hundredth(struct perflet_sys_enter* call) {
  return (int)call->args[0] % hundred == 0;
}
