// A start hook stores 1000, the kernel adds 1 for each call, and an end hook reads the sum. The
// count is kept four times: in a map of each kind of section, per CPU, and in a global.
#include <math.h>
#include <perflet.h>
#include <stdio.h>

struct pair {
  u32 calls;
  u64 sum;
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 4);
  __type(key, u32);
  __type(value, u64);
} times SEC(".maps");  // libc has a function of this name.

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, struct pair);
} spread SEC(".maps");

struct bpf_map_def legacy SEC("maps") = {BPF_MAP_TYPE_ARRAY, sizeof(u32), sizeof(u64), 1};

static u64 calls;
const volatile int first = 1000;
static const char* labels[] = {"sums", "root"};

SEC("syscalls:sys_enter_epoll_pwait")
int count(void* call) {
  u32 key = 0;
  u64* modern = bpf_map_lookup_elem(&times, &key);
  u64* old = bpf_map_lookup_elem(&legacy, &key);
  struct pair* own = bpf_map_lookup_elem(&spread, &key);
  if (!modern || !old || !own) return 1;

  __sync_fetch_and_add(modern, 1);
  __sync_fetch_and_add(old, 1);
  __sync_fetch_and_add(&calls, 1);
  own->calls += 1;
  own->sum += 1;
  return 0;
}

SEC("perfhook:record_start")
int start(void* ctx) {
  u32 key = 0;
  u64 value = calls = first;
  struct pair pair = {first, first};
  return jit_helper__map_update_elem(ctx, &times, &key, &value, BPF_ANY) ||
         jit_helper__map_update_elem(ctx, &legacy, &key, &value, BPF_ANY) ||
         jit_helper__map_update_elem(ctx, &spread, &key, &pair, BPF_ANY);
}

SEC("perfhook:record_end")
static void print_sums(void* ctx) {
  u32 key = 1;
  u64 modern = 0;
  u64 old = 0;
  struct pair pairs[2] = {};
  jit_helper__map_get_next_key(ctx, &times, NULL, &key);
  jit_helper__map_lookup_elem(ctx, &times, &key, &modern);
  jit_helper__map_lookup_elem(ctx, &legacy, &key, &old);
  jit_helper__map_lookup_elem(ctx, &spread, &key, &pairs[0]);
  printf("%s %llu %llu %u %llu %llu, overrun %llu\n", labels[key], modern, old, pairs[0].calls,
         pairs[0].sum, calls, pairs[1].calls + pairs[1].sum);

  jit_helper__map_delete_elem(ctx, &times, &key);
  printf("deleted %d\n", jit_helper__map_lookup_elem(ctx, &times, &key, &modern));
}

SEC("perfhook:record_end")
void print_root(void* ctx) {
  printf("%s %.2f\n", labels[calls > 0], sqrt((double)calls));
}
