// Keeps calls on the standard descriptors, of which the benchmark makes none.
#include <perflet.h>

SEC("syscalls:sys_enter_epoll_pwait")
int low_descriptors(struct perflet_sys_enter* call) {
  return call->args[0] < 3;
}
