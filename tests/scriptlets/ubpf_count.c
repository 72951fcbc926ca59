// Starts a count at 1000, adds each call to it in the kernel, and prints it.
#include <perflet.h>

#ifdef LEGACY_MAP
struct {
  unsigned type, key_size, value_size, max_entries;
} unused SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 8, 1}, calls
                                                      SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 8, 1};
#else
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, u64);
} unused SEC(".maps"), calls SEC(".maps");
#endif

#ifndef BY_NUMBER
extern int ubpf_printf(const char* format, ...);
extern int ubpf_map_lookup_elem(void* map, void* key, void* value);
extern int ubpf_map_update_elem(void* map, void* key, void* value, u64 flags);
#else
static int (*ubpf_printf)(const char* format, ...) = (void*)4;
static int (*ubpf_map_lookup_elem)(void* map, void* key, void* value) = (void*)5;
static int (*ubpf_map_update_elem)(void* map, void* key, void* value, u64 flags) = (void*)6;
#endif

SEC("UBPF;perf_record_start")
int start(void) {
  u32 key = 0;
  u64 count = 1000;
  return ubpf_map_update_elem(&calls, &key, &count, BPF_ANY);
}

SEC("syscalls:sys_enter_epoll_pwait")
int count_call(void* record) {
  u32 key = 0;
  u64* count = bpf_map_lookup_elem(&calls, &key);
  if (count) __sync_fetch_and_add(count, 1);
  return 1;
}

static __attribute__((noinline)) void print(u64 count, int samples) {
  ubpf_printf("count %llu, samples %d\n", count, samples);
}

SEC("UBPF;perf_record_end")
int end(int* samples) {
  u32 key = 0;
  u64 count = 0;
  int failure = ubpf_map_lookup_elem(&calls, &key, &count);
  print(count, *samples);
  return failure;
}
