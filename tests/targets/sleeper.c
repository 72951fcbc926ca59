// Sleeps for long, three calls deep.
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void inner(void) {
  const struct timespec hour = {.tv_sec = 3600};
  fputs("asleep\n", stderr);
  syscall(SYS_nanosleep, &hour, NULL);
}

static void outer(void) {
  inner();
}

int main(void) {
  outer();
}
