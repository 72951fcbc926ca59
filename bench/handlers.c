// handlers COUNT: calls each `handle…` that many times, and each of 200 `handler_N` once.
//
// The seconds that the COUNT calls took are left in the file `seconds.txt`.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct request {
  int id;
  long len;
};

#define HANDLER(name, factor)                                   \
  __attribute__((noipa)) long name(const struct request* req) { \
    return req->len * (factor);                                 \
  }

#define FIVE(apply, n) apply(n##0) apply(n##1) apply(n##2) apply(n##3) apply(n##4)
#define TWENTY_FIVE(apply, n) \
  FIVE(apply, n##0) FIVE(apply, n##1) FIVE(apply, n##2) FIVE(apply, n##3) FIVE(apply, n##4)
#define HUNDRED(apply, n)  \
  TWENTY_FIVE(apply, n##0) \
  TWENTY_FIVE(apply, n##1) TWENTY_FIVE(apply, n##2) TWENTY_FIVE(apply, n##3)

#define DEFINE(n) HANDLER(handler_##n, n)
#define CALL(n) handler_##n(&request);

HANDLER(handle, 3)
HUNDRED(DEFINE, 1)
HUNDRED(DEFINE, 2)

// The kernel single-steps the first instruction of `handle`, and emulates that of `handle_saving`.
// In `handle_checking` it would emulate the second.
__attribute__((noipa)) long handle_saving(const struct request* req) {
  return handler_1000(req) + req->id;
}

__attribute__((noipa)) long handle_checking(const struct request* req) {
  return req != NULL ? req->len : 0;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? atol(argv[1]) : 0;
  struct request request = {1, 8192};
  HUNDRED(CALL, 1);
  HUNDRED(CALL, 2);

  const double start = now();
  for (long i = 0; i < count; ++i) {
    request.len = i % 10000 == 0 ? 8192 : 100;
    handle(&request);
    handle_saving(&request);
    handle_checking(&request);
  }
  const double seconds = now() - start;

  FILE* file = fopen("seconds.txt", "w");
  return !file || fprintf(file, "%.9f\n", seconds) < 0 || fclose(file) != 0;
}
