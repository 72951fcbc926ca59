// Enough cases for clang to prefer a jump table.
#include <perflet.h>

enum { first_descriptor = 1000 };

long seen[16];

#define CASE(n)         \
  case n:               \
    seen[n] += (n) + 1; \
    return 1
#define FOUR_CASES(n) \
  CASE(n);            \
  CASE((n) + 1);      \
  CASE((n) + 2);      \
  CASE((n) + 3)

SEC("syscalls:sys_enter_epoll_pwait")
int first_sixteen(struct perflet_sys_enter* call) {
  switch ((int)call->args[0] - first_descriptor) {
    FOUR_CASES(0);
    FOUR_CASES(4);
    FOUR_CASES(8);
    FOUR_CASES(12);
    default:
      return 0;
  }
}
