// paced_calls RATE: calls epoll_pwait that many times a second, for one second or until it is done.
//
// The seconds that it took are left in the file `seconds.txt`.
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  const long rate = argc > 1 ? atol(argv[1]) : 0;
  struct epoll_event event;
  const double start = now();
  for (long call = 0; call < rate; ++call) {
    while (call % 64 == 0 && (now() - start) * rate < call) {
    }
    epoll_pwait(-1, &event, 1, 0, NULL);
  }

  FILE* result = fopen("seconds.txt", "w");
  return result == NULL || fprintf(result, "%f\n", now() - start) < 0 || fclose(result) != 0;
}
