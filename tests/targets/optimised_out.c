// A parameter that the optimiser removes.
#include "target.h"

static __attribute__((noinline)) void order(int quantity, int ignored) {
  printf("order quantity=%d\n", quantity);
}

int main(void) {
  for (int n = 0; n < 3; ++n) order(opaque(n), opaque(n));
}
