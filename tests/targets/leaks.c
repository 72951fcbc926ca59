// usage: leaks ROUNDS. Each function's name says what it leaves allocated, in each round.
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static int rounds;

// The compiler may not leave out an allocation whose address is stored here.
static _Thread_local void* volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;

#define APART __attribute__((noipa))

APART static void leak_100(void) {
  kept = malloc(100);  // the leak
}

APART static void leak_cleared_21(void) {
  kept = calloc(3, 7);
}

APART static void leak_aligned_128(void) {
  kept = aligned_alloc(64, 128);
}

APART static void leak_old_aligned_96(void) {
  kept = memalign(32, 96);
}

APART static void leak_stored_192(void) {
  void* block;
  if (posix_memalign(&block, 64, 192) == 0) kept = block;
}

APART static void hold_a_while(void) {
  kept = malloc(1000000);
  free(kept);
}

APART static void leak_grown_5000(void* block) {
  kept = realloc(block, 5000);
}

APART static void leak_from_nothing_9(void) {
  kept = NULL;
  kept = realloc(kept, 9);
}

APART static void leak_not_grown_33(void) {
  kept = malloc(33);
  kept = realloc(kept, too_much);
}

APART static void leak_nothing(void) {
  kept = malloc(100);
  kept = realloc(kept, 200000);
  free(kept);
  kept = calloc(2, 50);
  kept = realloc(kept, 0);  // NOLINT: glibc frees it.
  kept = malloc(too_much);
  free(kept);
}

APART static void* work(void* unused) {
  for (int i = 0; i < rounds; ++i) {
    leak_nothing();
    leak_100();
    leak_cleared_21();
    leak_aligned_128();
    leak_old_aligned_96();
    leak_stored_192();
    leak_grown_5000(kept = malloc(8));
    leak_from_nothing_9();
    leak_not_grown_33();
  }
  return unused;
}

int main(int argc, char** argv) {
  rounds = argc > 1 ? atoi(argv[1]) : 1;
  hold_a_while();
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  work(NULL);
  return pthread_join(thread, NULL);
}
