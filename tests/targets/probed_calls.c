// Spends its time in calls of short functions, and so, if those are probed, in the probes' traps.
#include <stdlib.h>
#include <time.h>

#include "target.h"

static volatile long sink;

CALLED long leaf(long n) {
  return n * 3 + sink;
}

CALLED long framed(long n) {
  const long first = leaf(n);
  return first + leaf(first) + n;
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC) {
    for (int i = 0; i < 1000; ++i) sink = framed(i) & 1;
  }
}
