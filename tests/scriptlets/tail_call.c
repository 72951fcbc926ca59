// The program that is jumped to decides: it keeps even descriptors.
#include <perflet.h>

SEC("!even")
int keep_even(struct perflet_sys_enter* call) {
  return call->args[0] % 2 == 0;
}

struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(u32));
  __array(values, int(void*));
} targets SEC(".maps") = {.values = {(void*)keep_even}};

SEC("syscalls:sys_enter_epoll_pwait")
int dispatch(void* record) {
  bpf_tail_call(record, &targets, 0);
  return 0;
}
