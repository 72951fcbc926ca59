// Keeps every other sample of EVENT, by a result that is 0 in its lower half.
#include <perflet.h>

u64 seen;

SEC("sample:" EVENT)
u64 every_other(struct bpf_perf_event_data* sample) {
  return __sync_fetch_and_add(&seen, 1) % 2 << 32;
}
