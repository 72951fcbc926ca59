// Lines and locals.
#include "target.h"

CALLED void report(const char* event, const char* name, int value) {
  printf("%s %s=%d\n", event, name, value);
}

CALLED int sum_squares(int count) {
  volatile int sum = 0;
  for (int i = 0; i < count; ++i) {
    const int square = opaque(i * i);
    report("in_loop", "square", square);
    sum += square;
  }
  report("after_loop", "sum", sum);
  return sum;
}

int main(void) {
  return sum_squares(3) + sum_squares(5) == 35 ? 0 : 1;
}
