// Keeps the calls that its globals and its map pick, and sends `greeting` for each.
#include <perflet.h>

const volatile s16 from_end = -1;
const u32 first = 1000;
bool enabled = true;
char greeting[12] = "hello";

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 16);
  __type(key, u32);
  __type(value, u8);
} picked SEC(".maps");

struct {
  u32 type, key_size, value_size, max_entries;
} __bpf_stdout__ SEC("maps") = {BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 1};

SEC("syscalls:sys_enter_epoll_pwait")
int pick(struct perflet_sys_enter* call) {
  const u32 index = call->args[0] - first;
  const u8* is_picked = bpf_map_lookup_elem(&picked, &index);
  if (!enabled || !is_picked || (!*is_picked && index != 16 + from_end)) return 0;

  bpf_perf_event_output(call, &__bpf_stdout__, BPF_F_CURRENT_CPU, greeting, sizeof greeting);
  return 1;
}
