#include <perflet.h>

volatile u64 steps;

SEC("syscalls:sys_enter_epoll_pwait")
int unbounded(void* record) {
  for (;;) ++steps;
}
