#include <perflet.h>

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 8);
  __type(key, u32);
  __type(value, u32);
} counts SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int unchecked(void* record) {
  u32 key = 0;
  u32* count = bpf_map_lookup_elem(&counts, &key);
  return *count;
}
