// call_shares MILLISECONDS: spins under `heavy` for three quarters of that CPU time, and under
// `light` for the rest. `heavy` has 12 kB of locals and spins in code that is inlined.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline __attribute__((always_inline)) void spin_until(clock_t end) {
  while (clock() < end) {
    for (volatile int step = 0; step < 300000; ++step) continue;  // The hot line.
  }
}

static __attribute__((noinline)) int heavy(clock_t end) {
  volatile char locals[12000];
  for (size_t at = 0; at < sizeof locals; ++at) locals[at] = 0;
  spin_until(end);
  return locals[0];
}

static __attribute__((noinline)) int light(clock_t end) {
  spin_until(end);
  return end < 0;
}

int main(int argc, char** argv) {
  const clock_t all = argc > 1 ? strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;
  fputs("ready\n", stderr);
  const int first = heavy(all / 4 * 3);
  return first + light(all);
}
