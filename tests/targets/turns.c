// Keeps a processor busy for a moment, in a function whose name the build chooses.
#include "target.h"

CALLED void turn(void) {
  for (volatile int i = 0; i < 50000000; ++i) continue;
}

int main(void) {
  turn();
}
