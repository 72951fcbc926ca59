#include <perflet.h>

#define FRAME(name, next)                    \
  static __noinline int name(void) {         \
    char buffer[480];                        \
    bpf_get_current_comm(buffer, 480);       \
    return buffer[0] + next;                 \
  }
FRAME(sixth, 0)
FRAME(fifth, sixth())
FRAME(fourth, fifth())
FRAME(third, fourth())
FRAME(second, third())
FRAME(first, second())

SEC("syscalls:sys_enter_epoll_pwait")
int deep(void* record) {
  return first();
}
