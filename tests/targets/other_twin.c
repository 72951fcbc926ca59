// The second file of twins.c.
#include "target.h"

static CALLED int step(long before, int n) {
  printf("other_step n=%d\n", n);
  printf("other_return retval=%d\n", -n);
  return -n;
}

void call_other_twin(int n) {
  step(0, n);
}
