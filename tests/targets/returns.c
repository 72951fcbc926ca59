// The ways in which a call can end. A line is printed for each call that returns.
#include <pthread.h>
#include <setjmp.h>

#include "target.h"

static long finished(const char* function, long n, long result) {
  printf("%s n=%ld retval=%ld\n", function, n, result);
  return result;
}

#define CALL(function, n) finished(#function, n, function(n))

CALLED long recursive(long n) {
  return n < 2 ? n : CALL(recursive, n - 1) + CALL(recursive, n - 2);
}

CALLED long deep(long n) {
  return n == 0 ? 0 : CALL(deep, n - 1) + 2;
}

CALLED long triple(long n) {
  return n * 3;
}

CALLED long negate(long n) {
  return -n;
}

CALLED long direct_tail(long n) {
  return n % 2 ? triple(n + 1) : n;
}

CALLED long chained_tail(long n) {
  return direct_tail(n + 10);
}

long (*operations[])(long) = {triple, negate};

CALLED long indirect_tail(long n) {
  return operations[n % 2](n + 20);
}

const char* numerals[] = {"-11", "22", "333"};

CALLED long library_tail(long n) {
  return strtol(numerals[n % 3], NULL, 10);
}

// The jump through its table is indirect too, but does not leave the function.
CALLED long switching(long n) {
  switch (n) {
    case 0:
      return triple(5) + 1;
    case 1:
      return negate(6) * 7;
    case 2:
      return triple(7) - negate(1);
    case 3:
      return negate(8) ^ 9;
    case 4:
      return triple(9) << 2;
    default:
      return -1;
  }
}

CALLED __attribute__((cold)) long complain(long n) {
  return n + 1000;
}

// GCC moves the unlikely branch, and its return, to `unlikely.cold`.
CALLED long unlikely(long n) {
  return n == 3 ? complain(n) * complain(n + 1) : n;
}

static jmp_buf escape;

// A call that starts at 10 or more is abandoned three levels down.
CALLED long jumping(long n) {
  if (n == 10) longjmp(escape, 1);
  return n == 0 ? 0 : CALL(jumping, n - 1) + 1;
}

// Its own call is still open when those that it made are abandoned.
CALLED long landing(long n) {
  if (setjmp(escape) != 0) return -n;
  return CALL(jumping, n % 2 ? 13 : 3);
}

CALLED long threaded(long n) {
  usleep(100);
  return n * n;
}

static void* in_thread(void* first) {
  for (long n = (long)first; n < (long)first + 25; ++n) CALL(threaded, n);
  return NULL;
}

int main(void) {
  CALL(recursive, 7);
  CALL(deep, 200);

  for (long n = 0; n < 6; ++n) {
    CALL(direct_tail, n);
    CALL(indirect_tail, n);
    CALL(library_tail, n);
    CALL(switching, n);
    CALL(unlikely, n);
    CALL(landing, n);

    // This is also a call of direct_tail, with the same result.
    finished("direct_tail", n + 10, CALL(chained_tail, n));

    // These are where the tail calls end, but here they end no other call.
    triple(n);
    opaque(strtol(numerals[0], NULL, 10));
  }

  pthread_t threads[8];
  for (long i = 0; i < 8; ++i) pthread_create(&threads[i], NULL, in_thread, (void*)(i * 100));
  for (long i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
}
