// Keeps the CPUs busy in a shape that is hard on a profiler, until it is killed.
//
//   shapes threads    500 threads at a time, each with a name and a short life
//   shapes deep       stacks of 60 to 120 frames, which seldom repeat
//   shapes idle N     N threads that sleep
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { at_a_time = 500, kinds = 4, least_depth = 60, stack_size = 1 << 16 };

typedef unsigned Step(int depth, unsigned path);
static Step* const steps[kinds];

// Only every twelfth call has a choice, so a stack is one of about a million.
#define STEP(name, n)                                                                 \
  __attribute__((noipa)) static unsigned name(int depth, unsigned path) {             \
    if (depth > 0) {                                                                  \
      const int chooses = depth % 12 == 0;                                            \
      return steps[chooses ? path % kinds : (n)](depth - 1, path >> 2 * chooses) + 1; \
    }                                                                                 \
    for (volatile int i = 0; i < 2000; ++i) {                                         \
    }                                                                                 \
    return path;                                                                      \
  }

STEP(parse, 1)
STEP(check, 2)
STEP(lower, 3)
STEP(emit, 0)
static Step* const steps[kinds] = {parse, check, lower, emit};

static void* work(void* number) {
  char name[16];
  snprintf(name, sizeof(name), "worker-%ld", (long)number % at_a_time);
  pthread_setname_np(pthread_self(), name);
  for (unsigned i = 0; i < 100; ++i) parse(12, i);
  return NULL;
}

static void* rest(void* nothing) {
  pause();
  return nothing;
}

static void* descend(void* nothing) {
  for (unsigned seed = gettid();;) parse(least_depth + rand_r(&seed) % least_depth, rand_r(&seed));
  return nothing;
}

static pthread_t start(void* (*function)(void*), long number) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, stack_size);
  pthread_t thread;
  if (pthread_create(&thread, &small, function, (void*)number) != 0) exit(1);  // NOLINT
  return thread;
}

int main(int argc, char** argv) {
  if (argc == 3) {
    for (long i = strtol(argv[2], NULL, 10); i > 1; --i) start(rest, 0);
    puts("ready");
    fflush(stdout);
    rest(NULL);
  }
  if (argc == 2 && strcmp(argv[1], "deep") == 0) {
    start(descend, 0);
    descend(NULL);
  }

  pthread_t threads[at_a_time];
  for (long i = 0;; ++i) {
    if (i >= at_a_time) pthread_join(threads[i % at_a_time], NULL);
    threads[i % at_a_time] = start(work, i);
  }
}
