#include <perflet.h>

SEC("syscalls:sys_enter_epol_pwait")
int keep_all(void* record) {
  return 1;
}
