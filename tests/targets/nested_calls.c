// usage: nested_calls DEPTH [again]. Calls getppid three times from `INNER`, below that many frames
// of 4 kB. It then waits for its input to end.
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef INNER
#define INNER inner
#endif

// Whether to make a fourth call, from another place.
static int calls_again;

// The call is made here, since libc's functions keep no frame pointers.
__attribute__((always_inline)) static inline void inlined(void) {
  long number = SYS_getppid;
  __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
}

__attribute__((noipa)) static void INNER(void) {
  for (volatile int i = 0; i < 3; ++i) inlined();
  if (calls_again) inlined();
}

__attribute__((noipa)) static void outer(int depth) {
  char room[4096];
  memset(room, depth, sizeof room);
  if (depth > 1) {
    outer(depth - 1);
  } else {
    INNER();
  }
  __asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char** argv) {
  calls_again = argc > 2;
  outer(argc > 1 ? atoi(argv[1]) : 1);
  char byte = 0;
  return (int)read(STDIN_FILENO, &byte, 1);
}
