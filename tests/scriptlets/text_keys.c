// Keys whose text is copied out of a map.
#include <perflet.h>

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, perflet_text);
} texts SEC(".maps");

PERFLET_SUM(alone, perflet_text text);
PERFLET_COUNTER(unaligned, char first, perflet_text text);

SEC("syscalls:sys_enter_epoll_pwait")
int enter(void* entry) {
  const u32 index = 0;
  perflet_text* text = bpf_map_lookup_elem(&texts, &index);
  if (!text) return 0;

  bpf_get_current_comm(text->text, sizeof(perflet_name));
  perflet_add(alone, 2, *text);
  perflet_count(unaligned, 1, *text);
  return 0;
}
