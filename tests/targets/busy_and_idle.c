// The main thread computes, sleeps, waits for a lock and for a child, beside eight idle threads.
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { idle_count = 8, step_us = 150000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held, may_end;

APART static void* rest(void* unused) {
  sem_wait(&may_end);
  return unused;
}

APART static void* hold(void* unused) {
  pthread_mutex_lock(&lock);
  sem_post(&is_held);
  usleep(step_us);
  pthread_mutex_unlock(&lock);
  return unused;
}

APART static void compute(void) {
  while (clock() < step_us) {
    for (volatile int i = 0; i < 1000000; ++i) continue;
  }
}

APART static void nap(void) {
  usleep(step_us);
}

APART static void take_lock(void) {
  pthread_t holder;
  pthread_create(&holder, NULL, hold, NULL);
  sem_wait(&is_held);
  pthread_mutex_lock(&lock);
  pthread_join(holder, NULL);
}

APART static void await_child(void) {
  const pid_t child = fork();
  if (child == 0) _exit(usleep(step_us));
  waitpid(child, NULL, 0);
}

int main(void) {
  sem_init(&is_held, 0, 0);
  sem_init(&may_end, 0, 0);
  pthread_t idle[idle_count];
  for (int i = 0; i < idle_count; ++i) pthread_create(&idle[i], NULL, rest, NULL);

  compute();
  nap();
  take_lock();
  await_child();

  for (int i = 0; i < idle_count; ++i) sem_post(&may_end);
  for (int i = 0; i < idle_count; ++i) pthread_join(idle[i], NULL);
  return 0;
}
