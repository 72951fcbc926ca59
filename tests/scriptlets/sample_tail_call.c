// The program that is jumped to keeps the faults at the very start of a page.
#include <perflet.h>

SEC("!aligned")
int keep_aligned(struct bpf_perf_event_data* sample) {
  return sample->addr % 4096 == 0;
}

struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(u32));
  __array(values, int(void*));
} targets SEC(".maps") = {.values = {(void*)keep_aligned}};

SEC("sample:page-faults/period=1/u")
int dispatch(void* sample) {
  bpf_tail_call(sample, &targets, 0);
  return 0;
}
