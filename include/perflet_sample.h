// What a hook on `sample` is given. <perflet.h> includes this.
// SPDX-License-Identifier: MIT
#ifndef PERFLET_SAMPLE_H
#define PERFLET_SAMPLE_H

// It lasts for the call. Compiled scriptlets rely on this layout, so members are only ever added.
struct perflet_sample {
  const char* event;
  unsigned long long time;  // nanoseconds of CLOCK_MONOTONIC
  unsigned long long ip;
  unsigned long long period;
  int cpu;  // -1 if the event does not record it
  int pid;
  int tid;

  // A tracepoint's or a probe's record, or what was sent to a bpf-output event, with up to 7 bytes
  // of padding.
  unsigned size;
  const void* data;

  char comm[16];
};

#endif
