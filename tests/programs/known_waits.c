// Waits in known ways beside eight idle threads, and prints the nanoseconds that each took.
//
//   known_waits          sleeps, waits for a lock, and waits for a child
//   known_waits crowded  computes on one CPU beside two threads that do too
//   known_waits brief    runs 300 threads of half a millisecond, one after another
//   known_waits idle     says "ready", and waits in `rest` for good
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static volatile int keeps_its_frame;

static long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static NAMED void* rest(void* unused) {
  while (!keeps_its_frame) pause();
  return unused;
}

static void* hold_lock(void* unused) {
  pthread_mutex_lock(&lock);
  pthread_barrier_wait(&locked);
  usleep(300000);
  pthread_mutex_unlock(&lock);
  return unused;
}

static NAMED void in_sleep(void) {
  keeps_its_frame = usleep(200000);
}

static NAMED void on_lock(void) {
  keeps_its_frame = pthread_mutex_lock(&lock);
}

static NAMED void for_child(void) {
  keeps_its_frame = wait(nullptr) < 0;
}

static NAMED void* compute(void* unused) {
  while (now(CLOCK_THREAD_CPUTIME_ID) < 200000000) {
    for (volatile int step = 0; step < 100000; ++step) continue;
  }
  return unused;
}

static void start(void* (*work)(void*), int count) {
  pthread_t thread;
  while (count-- > 0) pthread_create(&thread, nullptr, work, nullptr);
}

static void measure(const char* name, void (*step)(void)) {
  const long before = now(CLOCK_MONOTONIC);
  step();
  printf("%s %ld\n", name, now(CLOCK_MONOTONIC) - before);
}

static void crowd(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  start(compute, 2);

  const long before = now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);
  compute(nullptr);
  printf("compute %ld\n", now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID) - before);
}

static void* compute_briefly(void* unused) {
  while (now(CLOCK_THREAD_CPUTIME_ID) < 500000) continue;
  return unused;
}

static void run_brief_threads(void) {
  for (int i = 0; i < 300; ++i) {
    pthread_t thread;
    pthread_create(&thread, nullptr, compute_briefly, nullptr);
    pthread_join(thread, nullptr);
  }
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  start(rest, 8);
  if (strcmp(mode, "crowded") == 0) {
    crowd();
    return 0;
  }
  if (strcmp(mode, "brief") == 0) {
    measure("brief", run_brief_threads);
    return 0;
  }
  if (strcmp(mode, "idle") == 0) {
    fputs("ready\n", stderr);
    rest(nullptr);
  }

  measure("in_sleep", in_sleep);

  pthread_barrier_init(&locked, nullptr, 2);
  start(hold_lock, 1);
  pthread_barrier_wait(&locked);
  measure("on_lock", on_lock);

  if (fork() == 0) _exit(usleep(250000));
  measure("for_child", for_child);
  return 0;
}
