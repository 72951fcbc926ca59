// Calls of known length. Each prints the nanoseconds that it took as seen from inside and outside.
#include <poll.h>
#include <time.h>

#include "target.h"

#ifndef PAUSE_MS
#define PAUSE_MS 0
#endif

static long inside;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

CALLED void nap(int id, int milliseconds) {
  const long start = now();
  usleep(milliseconds * 1000);
  inside = now() - start;
}

CALLED int instant(int n) {
  return n + 1;
}

int main(void) {
  for (int id = 0; id < 6; ++id) {
    const long start = now();
    nap(id, id % 3 == 1 ? 20 : 1);
    printf("nap id=%d inside=%ld outside=%ld\n", id, inside, now() - start);
    if (id % 3 == 1) poll(NULL, 0, PAUSE_MS);
  }

  for (int n = 0; n < 5000; ++n) instant(n);
}
