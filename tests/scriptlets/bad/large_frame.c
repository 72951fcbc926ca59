#include <perflet.h>

SEC("syscalls:sys_enter_epoll_pwait")
int large(void* record) {
  char name[4096];
  bpf_get_current_comm(name, sizeof name);
  return name[0];
}
