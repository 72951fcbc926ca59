// `handle` ends by jumping to the function in which it waits, and so is not on that stack.
#include "target.h"

CALLED void respond(int milliseconds) {
  usleep(1000 * milliseconds);
  opaque(0);
}

CALLED void handle(int milliseconds) {
  respond(opaque(milliseconds));
}

int main(void) {
  for (int i = 0; i < 3; ++i) {
    handle(50);
    usleep(200000);
  }
}
