// Spends its time under a stack that the test knows. The argument names which.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "target.h"

static volatile long sink;

static int has_time_left(void) {
  return clock() < CLOCKS_PER_SEC / 10;
}

CALLED void spin(void) {
  while (has_time_left()) {
    for (int i = 0; i < 1000000; i++) sink++;
  }
}

// clang gives it no code, and so the address of the next function.
CALLED void never_called(void) {
  __builtin_unreachable();
}

CALLED void recurse(int depth) {
  volatile char room[300];
  room[0] = 1;
  if (depth > 1) {
    recurse(depth - 1);
  } else {
    spin();
  }
  sink += room[0];
}

CALLED void handler(int signal) {
  spin();
  _exit(signal == SIGSEGV ? 0 : 1);
}

// Its first instruction faults, so the address that was interrupted is no return address.
CALLED int fault(volatile int* nowhere) {
  return *nowhere;
}

CALLED void ask_the_time(void) {
  struct timespec now;
  while (has_time_left()) {
    for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
  }
}

// Most samples fall in a stub of the PLT, or in a prologue or an epilogue.
CALLED void call_briefly(void) {
  void* volatile area = alloca(opaque(32));
  sink += (long)strtok(strcpy(area, ""), "");
}

CALLED void call_often(void) {
  while (has_time_left()) {
    for (int i = 0; i < 10000; i++) call_briefly();
  }
}

// Its frame is found by an expression.
CALLED void realign(int size) {
  volatile _Alignas(64) char aligned[64];
  volatile char varying[size];
  aligned[0] = varying[0] = 1;
  spin();
  sink += aligned[0] + varying[0];
}

CALLED void* work(void* unused) {
  spin();
  return unused;
}

int main(int argc, char** argv) {
  const char* which = argc > 1 ? argv[1] : "";
  pthread_t thread;

  if (strcmp(which, "recursion") == 0) recurse(opaque(60));
  if (strcmp(which, "vdso") == 0) ask_the_time();
  if (strcmp(which, "calls") == 0) call_often();
  if (strcmp(which, "realigned") == 0) realign(opaque(100));
  if (strcmp(which, "signal") == 0) {
    signal(SIGSEGV, handler);
    sink += fault((int*)(long)opaque(0));
  }
  if (strcmp(which, "thread") == 0) {
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
  }
  return 0;
}
