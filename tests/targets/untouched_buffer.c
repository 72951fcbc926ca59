// Computes below a buffer on the stack, most of whose pages it never touches.
#include <time.h>

#include "target.h"

CALLED void compute(volatile char* first) {
  while (clock() < CLOCKS_PER_SEC) {
    for (int step = 0; step < 100000; ++step) *first = (char)step;
  }
}

int main(void) {
  char buffer[40000];
  compute(buffer);
  return 0;
}
