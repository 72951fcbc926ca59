// Each sort of member in a per-CPU value. Only the second CPU writes the text.
#include <perflet.h>
#include <stdio.h>

struct mixture {
  u8 bytes[2];
  unsigned up : 5;
  int down : 6;
  union {
    u64 whole;
    u32 half;
  };
  char name[16];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, struct mixture);
} mixtures SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int count(void* call) {
  u32 key = 0;
  struct mixture* own = bpf_map_lookup_elem(&mixtures, &key);
  if (!own) return 0;

  own->bytes[1] += 1;
  own->up += 1;
  own->down -= 1;
  own->whole += 1;
  if (bpf_get_smp_processor_id() == 1) bpf_get_current_comm(own->name, sizeof own->name);
  return 0;
}

SEC("perfhook:record_end")
void print(void* ctx) {
  u32 key = 0;
  struct mixture all = {};
  jit_helper__map_lookup_elem(ctx, &mixtures, &key, &all);
  printf("%d %d %d %llu %s\n", all.bytes[1], all.up, all.down, all.whole, all.name);
}
