#include <perflet.h>

SEC("syscalls:sys_enter_epoll_pwait")
int broken(void* record) {
  return undeclared_name;
}
