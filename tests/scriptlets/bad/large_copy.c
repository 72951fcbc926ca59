#include <perflet.h>

struct bytes {
  char all[128];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, struct bytes);
} values SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int copy(void* record) {
  const u32 index = 0;
  const struct bytes* value = bpf_map_lookup_elem(&values, &index);
  if (!value) return 0;

  const struct bytes copy = *value;
  return bpf_map_update_elem(&values, &index, &copy, BPF_ANY);
}
