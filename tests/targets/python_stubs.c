// Stands for `python -X perf`: an interpreter that calls itself through a generated stub, which has
// neither unwinding rules nor a frame pointer.
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "target.h"

static const unsigned char stub[] = {
    0x48, 0x83, 0xec, 0x08,  // sub $8, %rsp
    0xff, 0xd6,              // call *%rsi
    0x48, 0x83, 0xc4, 0x08,  // add $8, %rsp
    0xc3,                    // ret
};

static void (*through_stub)(int depth, void (*function)(int));
static volatile long sink;

CALLED void evaluate(int depth) {
  if (depth > 0) through_stub(depth - 1, evaluate);
  while (clock() < CLOCKS_PER_SEC / 10) {
    for (int i = 0; i < 1000000; i++) sink++;
  }
}

int main(void) {
  const int rights = PROT_READ | PROT_WRITE | PROT_EXEC;
  void* code = mmap(NULL, sizeof stub, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  through_stub = memcpy(code, stub, sizeof stub);
  evaluate(opaque(3));
  return 0;
}
