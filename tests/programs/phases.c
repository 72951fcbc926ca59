// phases [wait]: works inside and outside `handle`, in two threads and a child. Each function that
// works has a fixed number of page faults, which is printed with its name, and uses some CPU time.
// With `wait`, it starts once it is given a line.
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, ROUNDS = 4, BUSY_NANOSECONDS = 3000000 };
enum kind { PLAIN = 1, SPECIAL = 2, FAILING = 3 };
enum job { OUTSIDE, IN_PLAIN, IN_SPECIAL, AFTER_RECURSION, BEFORE_FAILURE, JOBS };

static atomic_int* faults;
static _Thread_local jmp_buf recovery;

static long busy_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static char* map_pages(int count, int sharing) {
  return mmap(nullptr, (size_t)count * PAGE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1,
              0);
}

static inline __attribute__((always_inline)) void work(int pages) {
  volatile char* memory = map_pages(pages, MAP_PRIVATE);
  for (long page = 0; page < pages; ++page) memory[page * PAGE] = 1;
  for (const long start = busy_time(); busy_time() - start < BUSY_NANOSECONDS;) {
    for (int step = 0; step < 50000; ++step) memory[0] = 1;
  }
}

// Faults on the counts themselves are not those of a function that works.
static __attribute__((noinline)) void run(void (*function)(int), enum job job) {
  const int pages = 3 + (int)job;
  function(pages);
  faults[job] += pages;
}

#define JOB(name)                                                    \
  static __attribute__((noipa, aligned(512))) void name(int pages) { \
    work(pages);                                                     \
  }
JOB(outside)
JOB(in_plain)
JOB(in_special)
JOB(after_recursion)
JOB(before_failure)

__attribute__((noipa)) void handle(enum kind kind, int depth) {
  if (depth > 0) {
    handle(kind, depth - 1);
    if (kind == SPECIAL) run(after_recursion, AFTER_RECURSION);
  } else if (kind == FAILING) {
    run(before_failure, BEFORE_FAILURE);
    longjmp(recovery, 1);
  } else {
    run(kind == PLAIN ? in_plain : in_special, kind == PLAIN ? IN_PLAIN : IN_SPECIAL);
  }
  __asm__ volatile("");  // Keeps the calls above from becoming jumps.
}

static __attribute__((noinline)) void fail(void) {
  if (setjmp(recovery) == 0) handle(FAILING, 1);
  run(outside, OUTSIDE);
  __asm__ volatile("");
}

// So that no function that works has a fault for its code or its stack.
static __attribute__((noinline)) void warm_up(void) {
  volatile char stack[4 * PAGE];
  for (size_t at = 0; at < sizeof stack; at += PAGE / 8) stack[at] = 0;
  void (*const jobs[])(int) = {outside, in_plain, in_special, after_recursion, before_failure};
  for (int job = 0; job < JOBS; ++job) stack[job] = *(const volatile char*)jobs[job];
}

static void* serve(void* unused) {
  warm_up();
  for (int round = 0; round < ROUNDS; ++round) {
    handle(PLAIN, 2);
    run(outside, OUTSIDE);
    handle(SPECIAL, 2);
    run(outside, OUTSIDE);
    fail();
  }
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  faults = (atomic_int*)map_pages(1, MAP_SHARED);
  fputs("ready\n", stderr);
  if (argc > 1) getchar();

  if (fork() == 0) {
    serve(nullptr);
    _exit(0);
  }
  pthread_t thread;
  pthread_create(&thread, nullptr, serve, nullptr);
  serve(nullptr);
  pthread_join(thread, nullptr);
  wait(nullptr);

  const char* names[] = {"outside", "in_plain", "in_special", "after_recursion", "before_failure"};
  for (int job = 0; job < JOBS; ++job) printf("%s %d\n", names[job], faults[job]);
  return 0;
}
