// Makes a known number of epoll_pwait calls, each on a descriptor that says which call it is.
//
//   epoll_calls COUNT             COUNT calls
//   epoll_calls COUNT children N  the same in each of N children, one after another
//   epoll_calls COUNT threads N   the same in each of N threads at once
//   epoll_calls COUNT exec        COUNT calls, and COUNT more after an exec by a second thread
//   epoll_calls COUNT attend      says "ready" and the id of a waiting thread; after a line on
//                                 stdin, that thread, the main one and a new one each make them
//   epoll_calls forever
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { most_threads = 64, first_descriptor = 1000 };

static long count;
static char** arguments;
static pthread_barrier_t go;

static void* make_calls(void* unused) {
  for (long i = 0; i < count; ++i) syscall(SYS_epoll_pwait, first_descriptor + i, 0, 0, 0, 0, 0);
  return unused;
}

static void* exec_again(void* unused) {
  execl(arguments[0], arguments[0], arguments[1], nullptr);
  return unused;
}

static void* wait_then_call(void* unused) {
  fprintf(stderr, "%d ready\n", gettid());
  pthread_barrier_wait(&go);
  return make_calls(unused);
}

static void in_threads(void* (*work)(void*), long number) {
  pthread_t threads[most_threads];
  for (long i = 0; i < number; ++i) pthread_create(&threads[i], nullptr, work, nullptr);
  for (long i = 0; i < number; ++i) pthread_join(threads[i], nullptr);
}

static void in_children(long number) {
  for (long i = 0; i < number; ++i) {
    if (fork() == 0) {
      make_calls(nullptr);
      _exit(0);
    }
    wait(nullptr);
  }
}

static void attend(void) {
  pthread_t waiting;
  pthread_barrier_init(&go, nullptr, 2);
  pthread_create(&waiting, nullptr, wait_then_call, nullptr);
  getchar();
  pthread_barrier_wait(&go);
  pthread_join(waiting, nullptr);
  make_calls(nullptr);
  in_threads(make_calls, 1);
}

int main(int argc, char** argv) {
  arguments = argv;
  count = strtol(argv[1], nullptr, 10);
  const char* mode = argc > 2 ? argv[2] : argv[1];
  const long number = argc > 3 ? strtol(argv[3], nullptr, 10) : 0;

  if (strcmp(mode, "children") == 0) {
    in_children(number);
  } else if (strcmp(mode, "threads") == 0) {
    in_threads(make_calls, number);
  } else if (strcmp(mode, "attend") == 0) {
    attend();
  } else if (strcmp(mode, "forever") == 0) {
    fputs("ready\n", stderr);
    for (count = 1;;) make_calls(nullptr);
  } else {
    make_calls(nullptr);
    if (strcmp(mode, "exec") == 0) in_threads(exec_again, 1);
  }
  return 0;
}
