// spin MILLISECONDS: uses the CPU for that long, in user space, in `spin`.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static __attribute__((noinline)) void spin(void) {
  for (volatile int step = 0; step < 200000; ++step) continue;
}

int main(int argc, char** argv) {
  const long milliseconds = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
  fputs("ready\n", stderr);
  while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) spin();
  return 0;
}
