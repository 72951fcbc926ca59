#include <perflet.h>

SEC("syscalls:sys_enter_epoll_pwait")
int endless(void* record) {
  while (bpf_get_prandom_u32() != 0) {}
  return 1;
}
