// Keeps every sixth call: one map counts to two and the other to three.
#include <perflet.h>

struct {
  unsigned type, key_size, value_size, max_entries, flags;
} old_style SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 4, 1};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, u32);
} new_style SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int every_sixth(void* record) {
  u32 key = 0;
  u32* two = bpf_map_lookup_elem(&old_style, &key);
  u32* three = bpf_map_lookup_elem(&new_style, &key);
  if (!two || !three) return 0;
  *two = (*two + 1) % 2;
  *three = (*three + 1) % 3;
  return *two == 0 && *three == 0;
}
