// Charts how many bytes each read returns, by program. Many small reads call for a buffer.
//
//   perflet record -e read_sizes.c -- ./program
#include <perflet.h>

PERFLET_HISTOGRAM(sizes, perflet_name comm);
PERFLET_SUM(bytes, perflet_name comm);

SEC("syscalls:sys_exit_read")
int count(struct perflet_sys_exit* call) {
  if (call->ret < 0) return 0;
  perflet_observe(sizes, call->ret, perflet_comm());
  perflet_add(bytes, call->ret, perflet_comm());
  return 0;
}
