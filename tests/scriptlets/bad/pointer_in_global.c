#include <perflet.h>

const char* wanted = "/etc/passwd";

SEC("syscalls:sys_enter_openat")
int compares(void* record) {
  char first;
  return bpf_probe_read_kernel(&first, 1, wanted) == 0;
}
