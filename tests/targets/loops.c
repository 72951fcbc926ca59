// Inlined calls and lines, in loops that the compiler pads, peels and turns around.
#include <stdio.h>
#include <stdlib.h>

static volatile long sink;
static volatile int rounds = 7;

static inline void put(int value) {
  sink = value;
}

int rarely(int key, int times) {
  if (__builtin_expect(key < 1, 1)) return key;
  for (int i = 0; i < times; ++i) {
    sink = rand();
    sink += (long)rand() * key;
    sink = rand();
    sink = rand();
    fflush(stdout);
  }
  return times;
}

int main(void) {
  const int count = rounds;
  for (int i = 0; i < count; ++i) put(i);
  for (int i = 0; i < count; ++i) sink = rarely(i, count);

  int left = count;
  // clang-format off
  while (left > 0) {
    sink = --left;
  }
  // clang-format on
  printf("%d\n", count);
}
