#include <perflet.h>

SEC("syscalls:sys_enter_openat")
int raw_pointer(struct perflet_sys_enter* call) {
  return *(char*)call->args[1] == '/';
}
