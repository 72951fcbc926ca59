// Prints who sends which signal to whom, as it happens. The samples are recorded as well.
//
//   perflet record -e signals_sent.c -- timeout 1 sleep 5
#include <perflet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

// The start of the record, as `perflet list -v signal:signal_generate` shows it.
struct signal_record {
  u64 common;
  int number, error, code;
  char comm[16];
  int tid;
};

// Every child that ends sends a SIGCHLD, so those are dropped in the kernel.
SEC("signal:signal_generate")
int keep(struct signal_record* record) {
  return record->number != SIGCHLD;
}

// This runs in user space, where libc can describe the signal.
SEC("perfhook:sample")
void print(void* ctx, const struct perflet_sample* sample) {
  struct signal_record record;
  if (strcmp(sample->event, "signal:signal_generate") != 0) return;

  memcpy(&record, sample->data, sizeof record);
  printf("%.6f %s (%d) to %.16s (%d): %s\n", (double)sample->time / 1e9, sample->comm,
         (int)sample->tid, record.comm, record.tid, strsignal(record.number));
}
