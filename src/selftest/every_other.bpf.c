// Keeps the first call of epoll_pwait, the third, and so on.
#include <perflet.h>

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, int);
  __type(value, int);
} flip SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int every_other(void* record) {
  int key = 0;
  int* keep = bpf_map_lookup_elem(&flip, &key);
  if (!keep) return 0;
  return *keep = !*keep;
}
