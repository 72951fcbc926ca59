// Functions that are inlined, wholly or in part.
#include "target.h"

// It has a copy of its own, too.
extern inline __attribute__((always_inline)) void scale(int n) {
  printf("scale n=%d\n", n);
}

static inline __attribute__((always_inline)) void only_inlined(int n) {
  printf("only_inlined n=%d\n", n);
  scale(n);
}

CALLED void first_caller(int n) {
  scale(n);
  only_inlined(n + 10);
}

CALLED void second_caller(double unused, int count) {
  for (int i = 0; i < count; ++i) only_inlined(opaque(i + 20));
  scale(77);
}

volatile int threshold = 3;

// GCC inlines the test into callers, and makes the rest `partial.part.0`.
void partial(int n) {
  if (__builtin_expect(n < threshold, 1)) return;
  for (int i = 0; i < n; ++i) {
    fprintf(stderr, "%d of %d, ", i, n);
    fprintf(stderr, "%d to go, ", n - i);
    fprintf(stderr, "%d over, ", n - threshold);
    fprintf(stderr, "%d in all\n", n * threshold);
  }
}

CALLED void call_partial(int n) {
  partial(n);
  printf("partial n=%d\n", n);
  partial(n + 1);
  printf("partial n=%d\n", n + 1);
}

void (*volatile scale_itself)(int) = scale;
void (*volatile partial_itself)(int) = partial;

int main(void) {
  for (int n = 1; n < 5; ++n) {
    first_caller(n);
    second_caller(0, n);
    scale_itself(-n);
    printf("not_inlined n=%d\n", -n);

    call_partial(n);
    partial_itself(n);
    printf("partial n=%d\n", n);
  }
}
