// What the programs of the probe tests share.
//
// Each prints what a probe on it should record, a line for each hit: `EVENT NAME=VALUE...`.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// A function that is really called, with the arguments that it declares.
#ifdef __clang__
#define CALLED __attribute__((noinline, used))
#else
#define CALLED __attribute__((noipa))
#endif

// The same number, but unknown to the optimiser.
static inline int opaque(int number) {
  volatile int copy = number;
  return copy;
}

// Without an argument, runs `calls` twice. With one, runs it in that many processes: half of them
// children, all alive at once, and the other half a child of each. No two runs share a seed.
static inline int run_with_seeds(void (*calls)(int seed), int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (argc == 1) {
    calls(opaque(1));
    calls(opaque(2));
    return 0;
  }

  int gate[2];
  if (pipe(gate) != 0) return 1;
  for (int seed = 1; seed < atoi(argv[1]); seed += 2) {
    if (fork() != 0) continue;

    char nothing;
    close(gate[1]);
    if (read(gate[0], &nothing, 1) != 0) _exit(1);
    calls(fork() == 0 ? seed + 1 : seed);
    wait(NULL);
    _exit(0);
  }

  close(gate[1]);
  while (wait(NULL) > 0) continue;
  return 0;
}
