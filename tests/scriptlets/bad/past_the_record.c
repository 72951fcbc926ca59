#include <perflet.h>

SEC("syscalls:sys_exit_epoll_pwait")
int past_the_end(struct perflet_sys_enter* call) {
  return call->args[5];
}
