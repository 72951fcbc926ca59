#include <perflet.h>

SEC("syscalls:sys_enter_epoll_pwait")
void no_result(void* record) {
  bpf_get_prandom_u32();
}
