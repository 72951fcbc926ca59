// What a hook on `sample` is given. <perflet.h> includes this.
// SPDX-License-Identifier: MIT
#ifndef PERFLET_SAMPLE_H
#define PERFLET_SAMPLE_H

// One function on a stack. Its texts are never null, and are empty if they are not known.
struct perflet_frame {
  unsigned long long address;  // in the process of the latest sample that had this stack
  unsigned long long offset;   // in the binary's file; for the kernel and perf maps, the address
  const char* function;
  const char* binary;
  const char* file;
  unsigned line;  // 0 if it is not known
  unsigned char is_in_kernel;
  unsigned char is_inlined;  // in the next frame, which has the same address
};

// It lasts until the hooks on `record_end` have run. Samples whose stacks are of the same code have
// the same one, whatever their threads and events.
struct perflet_stack {
  unsigned id;  // counts from 1 as stacks are met, and is 0 for the one that has no frames
  unsigned frame_count;
  const struct perflet_frame* frames;  // the innermost first
  unsigned char is_cut;                // whether the outer callers could not be found
};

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

  // Never null. It has no frames unless stacks are recorded.
  const struct perflet_stack* stack;
};

#endif
