#include <perflet.h>

int defined_nowhere(void);

SEC("syscalls:sys_enter_epoll_pwait")
int calls_it(void* record) {
  return defined_nowhere();
}
