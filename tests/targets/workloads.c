// Work of a known amount for the examples. It says "ready", and starts at a line or EOF on stdin.
//
//   workloads opens FILE       opens the path that FILE holds, from a page that was never touched
//   workloads naps COUNT       sleeps COUNT times, and prints its schedstat before and after
//   workloads contends COUNT   the same, but spins until it has been preempted COUNT times
//   workloads reads COUNT FILE reads COUNT blocks of FILE past the cache, and prints the bytes that
//                              came from a device and the nanoseconds taken
//   workloads mallocs COUNT    calls malloc COUNT times
//   workloads spins            never ends
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "target.h"

enum { block_size = 4096, blocks = 64 };

static void* (*volatile allocate)(size_t) = malloc;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct rusage usage(void) {
  struct rusage used;
  getrusage(RUSAGE_SELF, &used);
  return used;
}

// Nanoseconds on a CPU, nanoseconds on a run queue, and the number of waits there.
static void print_schedstat(void) {
  char line[100] = {0};
  const int file = open("/proc/self/schedstat", O_RDONLY);
  if (read(file, line, sizeof line - 1) <= 0) exit(1);
  fputs(line, stdout);
}

static void opens(const char* holder) {
  const char* path = mmap(NULL, block_size, PROT_READ, MAP_PRIVATE, open(holder, O_RDONLY), 0);
  struct open_how how = {.flags = O_RDONLY};
  syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
  syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
  syscall(SYS_open, path, O_RDONLY);
}

static void reads(long count, const char* path) {
  static _Alignas(block_size) char block[block_size];
  const int file = open(path, O_RDONLY | O_DIRECT);
  const long before = usage().ru_inblock;
  long taken = 0;

  for (long i = 0; i < count; ++i) {
    const long start = now();
    if (pread(file, block, block_size, i % blocks * block_size) != block_size) exit(1);
    taken += now() - start;
    usleep(500);
  }
  printf("%ld %ld\n", (usage().ru_inblock - before) * 512, taken);
}

int main(int argc, char** argv) {
  const char* mode = argv[1];
  const long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  fputs("ready\n", stderr);
  getchar();

  if (strcmp(mode, "opens") == 0) {
    opens(argv[2]);
  } else if (strcmp(mode, "naps") == 0) {
    print_schedstat();
    for (long i = 0; i < count; ++i) usleep(1000);
    print_schedstat();
  } else if (strcmp(mode, "contends") == 0) {
    print_schedstat();
    for (const long goal = usage().ru_nivcsw + count; usage().ru_nivcsw < goal;) continue;
    print_schedstat();
  } else if (strcmp(mode, "reads") == 0) {
    reads(count, argv[3]);
  } else if (strcmp(mode, "mallocs") == 0) {
    for (long i = 0; i < count; ++i) free(allocate(1));
  } else {
    for (;;) opaque(0);
  }
}
