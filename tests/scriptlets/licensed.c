// Under a licence that is not GPL-compatible. With -DNEEDS_GPL it calls a function that needs one.
#include <perflet.h>

char _license[] SEC("license") = "Proprietary";

SEC("syscalls:sys_enter_epoll_pwait")
int keep_all(void* record) {
#ifdef NEEDS_GPL
  return bpf_get_current_task() != 0;
#else
  return 1;
#endif
}
