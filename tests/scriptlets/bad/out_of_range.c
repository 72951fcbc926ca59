#include <perflet.h>

u32 table[16];

SEC("syscalls:sys_enter_epoll_pwait")
int out_of_range(struct perflet_sys_enter* call) {
  return table[call->args[0] & 0xff];
}
