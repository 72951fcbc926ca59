#include <perflet.h>

int plain_global;

SEC("syscalls:sys_enter_epoll_pwait")
int not_a_map(void* record) {
  int key = 0;
  return bpf_map_lookup_elem(&plain_global, &key) != NULL;
}
