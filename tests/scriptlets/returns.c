// Returns -DVALUE, as a -DRESULT, in a way that the compiler cannot fold.
#include <perflet.h>

volatile long value = VALUE;

SEC("syscalls:sys_enter_epoll_pwait")
RESULT returns(void* record) {
  return value;
}
