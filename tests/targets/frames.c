// Functions whose parameters are not where the debug information says until some way in.
#include <stdio.h>

static void* volatile escaped;

// probe: realigned a b
__attribute__((noinline)) void realigned(int a, int b) {
  _Alignas(64) char room[64];
  escaped = room;
  printf("realigned a=%d b=%d\n", a, b);
}

// probe: in_registers a b
__attribute__((noinline)) void in_registers(register int a, register long b) {
  printf("in_registers a=%d b=%ld\n", a, b);
}

// probe: foreign a b
__attribute__((noinline, ms_abi)) void foreign(int a, long b) {
  printf("foreign a=%d b=%ld\n", a, b);
}

// probe: all $params
__attribute__((noinline)) void all(int a, double b) {
  printf("all a=%d b=%g\n", a, b);
}

int main(int argc, char** argv) {
  realigned(argc, 2);
  in_registers(5, argc + 5);
  foreign(7, argc + 7);
  all(9, argv != NULL ? 2.5 : 0);
}
