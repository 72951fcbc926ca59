#include <perflet.h>

int too_short SEC("maps");

SEC("syscalls:sys_enter_epoll_pwait")
int keep_all(void* record) {
  return 1;
}
