// Keeps every other call of a kernel function, with its state in a section `maps`.
#include <perflet.h>

struct {
  unsigned type, key_size, value_size, max_entries;
} calls SEC("maps") = {BPF_MAP_TYPE_ARRAY, sizeof(int), sizeof(long), 1};

SEC("func=do_epoll_wait")
int every_other(struct pt_regs* ctx) {
  const int key = 0;
  long* count = bpf_map_lookup_elem(&calls, &key);
  return count && ++*count % 2;
}
