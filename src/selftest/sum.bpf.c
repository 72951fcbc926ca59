// A start hook stores 1000, the kernel adds 1 for each call, and an end hook copies the sum to
// `result`. The hooks are uBPF, unless NATIVE is defined.
#include <perflet.h>

#ifdef NATIVE
#define START "perfhook:record_start"
#define END "perfhook:record_end"
#define LOOKUP(...) jit_helper__map_lookup_elem(ctx, __VA_ARGS__)
#define UPDATE(...) jit_helper__map_update_elem(ctx, __VA_ARGS__)
#else
#define START "UBPF;perf_record_start"
#define END "UBPF;perf_record_end"
static int (*const ubpf_lookup)(void* map, void* key, void* value) = (void*)5;
static int (*const ubpf_update)(void* map, void* key, void* value, u64 flags) = (void*)6;
#define LOOKUP(...) ubpf_lookup(__VA_ARGS__)
#define UPDATE(...) ubpf_update(__VA_ARGS__)
#endif

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, int);
  __type(value, int);
} sum SEC(".maps"), result SEC(".maps");

SEC("syscalls:sys_enter_epoll_pwait")
int add(void* record) {
  int key = 0;
  int* value = bpf_map_lookup_elem(&sum, &key);
  if (value) ++*value;
  return 1;
}

SEC(START)
int start(void* ctx) {
  int key = 0;
  int value = 1000;
  return UPDATE(&sum, &key, &value, BPF_ANY);
}

SEC(END)
int end(void* ctx) {
  int key = 0;
  int value = 0;
  return LOOKUP(&sum, &key, &value) || UPDATE(&result, &key, &value, BPF_ANY);
}

#ifdef CRASHING
SEC("perfhook:sample")
void crash(void* ctx) {
  __builtin_trap();
}
#endif
