#include <perflet.h>

unsigned no_entries[4] SEC("maps") = {BPF_MAP_TYPE_HASH, 4, 4, 0};

SEC("syscalls:sys_enter_epoll_pwait")
int keep_all(void* record) {
  return 1;
}
