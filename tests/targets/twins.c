// With other_twin.c: static functions of one name, and functions for a glob.
#include "target.h"

void call_other_twin(int n);

static CALLED int step(int n) {
  printf("this_step n=%d\n", n);
  return n;
}

CALLED void on_open(int n) {
  printf("on_open n=%d\n", n);
}

CALLED void on_close(const char* reason, int n) {
  printf("on_close n=%d\n", n);
}

CALLED void not_on_time(int n) {
  printf("not_on_time n=%d\n", n);
}

int main(void) {
  for (int n = 1; n < 4; ++n) {
    step(n);
    call_other_twin(n * 10);
    on_open(n * 100);
    on_close("done", -n);
    not_on_time(0);
  }
}
