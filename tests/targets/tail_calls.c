// Calls that end in another function, through a pointer, so that their callers cannot be found.
#include <string.h>

#include "target.h"

CALLED long common(long n) {
  return n + 100;
}

CALLED static long helper(long n) {
  return n + 200;
}

CALLED long to_common(long n) {
  return common(n * 2);
}

CALLED long to_common_too(long n) {
  return common(n * 3);
}

CALLED long to_helper(long n) {
  return helper(n * 2);
}

CALLED void* to_memset(long n, char* buffer) {
  return memset(buffer + 1, 0, n);
}

static long (*volatile functions[])(long) = {to_common, to_common_too, to_helper};
static void* (*volatile clear)(long, char*) = to_memset;

int main(void) {
  static char buffer[2000];
  printf("to_common retval=%ld\n", functions[0](1));
  printf("to_common_too retval=%ld\n", functions[1](1));
  printf("to_helper retval=%ld\n", functions[2](1));
  printf("to_memset retval=%p\n", clear(9, buffer));

  for (int n = 0; n < 1000; ++n) memset(buffer, 1, common(n));
}
