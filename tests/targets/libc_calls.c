// Calls functions of libc that its own start-up does not.
#include <string.h>

#include "target.h"

// The compiler would do their work itself.
static int (*volatile compare)(const void*, const void*, size_t) = memcmp;
static char* (*volatile encode)(long) = l64a;

int main(void) {
  static char one[2000], other[2000];
  for (long n = 1001; n < 1006; ++n) {
    compare(one, other, n);
    printf("memcmp size=%ld\n", n);
    encode(n);
    printf("l64a n=%ld\n", n);
  }
}
