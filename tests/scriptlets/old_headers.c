// Takes `struct bpf_map_def` for granted, as libbpf's headers allowed before 1.0.
#include <uapi/linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct bpf_map_def SEC("maps") flip = {
    .type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};

SEC("syscalls:sys_enter_epoll_pwait")
int every_other(void* record) {
  int key = 0;
  int* keep = bpf_map_lookup_elem(&flip, &key);
  return keep && (*keep = !*keep);
}
