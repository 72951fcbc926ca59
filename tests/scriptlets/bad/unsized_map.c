#include <perflet.h>

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, u32);
  __type(value, u32);
} no_entries SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int keep_all(void* record) {
  return 1;
}
