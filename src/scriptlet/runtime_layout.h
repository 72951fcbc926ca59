// The memory that runtime.bpf.c shares with perflet and with generated code. Both C and C++.
#pragma once

#include <asm/ptrace.h>
#include <linux/types.h>

enum {
  PERFLET_MAX_CPUS = 8192,
  PERFLET_MAX_TID = 4 * 1024 * 1024,  // the kernel's PID_MAX_LIMIT
  PERFLET_MAX_RECORD = 8192,          // the kernel's PERF_MAX_TRACE_SIZE
  PERFLET_MAX_SITES = 4096,           // a kernel has about 2,000 tracepoints
  PERFLET_MAX_DYNAMIC_FIELDS = 16,
  PERFLET_MAX_USER_ARGUMENTS = 3,
  PERFLET_USER_ARGUMENT_SIZE = 63,  // as much as the kernel itself keeps
  PERFLET_COMM_SIZE = 16,
  PERFLET_TEXT_ROOM = 1024,  // PERFLET_TEXT_SIZE, which compiled scriptlets rely on
  PERFLET_MAX_PROBED_THREADS = 32768,
  PERFLET_MAX_PROBE_TEXTS = 7,
  PERFLET_MAX_PROBE_RECORD = 7680,  // so that a perflet_hit fits an allocation of 8 kB
};

// Where and for whom scriptlets run.
struct perflet_scope {
  // 1 or 0. All are 0 before the recording starts and after it ends.
  __u8 cpu_is_recorded[PERFLET_MAX_CPUS];

  // A bit for every possible thread id: unlike a hash table it is never full, and costs one load.
  __u64 recorded[PERFLET_MAX_TID / 64];

  // The thread that is to be recorded from its next exec on.
  __u32 awaiting_exec;

  __u32 follow_children;

  // In a process that was already running, a thread can start before its start can be reported.
  __u32 name_every_task;

  // The key of an array's first value, an empty text, and a new perflet_hit.
  char zeros[PERFLET_MAX_RECORD];
};

// What a thread id, as perflet's PID namespace numbers them, stands for.
enum perflet_seed { PERFLET_SEED_THREAD, PERFLET_SEED_PROCESS, PERFLET_SEED_COMMAND };

// A recorded thread that is neither running nor ready to, with the registers of its program.
struct perflet_sleeper {
  __s32 pid;
  __s32 tid;
  struct pt_regs registers;
};

// A field that says where in the record its data is.
struct perflet_dynamic_field {
  __u16 offset;
  __u16 base;  // what the position in the field counts from; for a probe, where the text is
};

// A system call's argument that points to memory of which the record holds a copy.
struct perflet_user_argument {
  __u16 pointer_offset;
  __u16 length_offset;  // 0 for a string that only its NUL ends
};

// One program on one tracepoint: how to copy the record, and what has become of the copies.
struct perflet_site {
  __u64 period;
  __u64 kept;  // counted only if `period` is more than 1
  __u64 lost;
  __u32 fixed_size;
  __u32 is_in_kernel;  // for a probe
  __u16 dynamic_field_count;
  __u16 user_argument_count;
  struct perflet_dynamic_field dynamic_fields[PERFLET_MAX_DYNAMIC_FIELDS];
  struct perflet_user_argument user_arguments[PERFLET_MAX_USER_ARGUMENTS];
};

// The raw data of a kept sample is this, the record, and a perflet_user_copy for each argument.
struct perflet_kept {
  __u64 user_address;
  char comm[PERFLET_COMM_SIZE];  // empty if other records name the task
  __u32 site;
  __u32 record_size;
};

// A probe's hit, on its way from the fetcher through the gate to `emit_hit`.
struct perflet_hit {
  __u64 is_ready;
  __u64 started;
  __u64 failed;  // 1 if any read has
  struct perflet_kept kept;
  char record[PERFLET_MAX_PROBE_RECORD];
};

struct perflet_user_copy {
  __s32 size;  // negative if the memory could not be read
  // One more than is kept, to tell whether a string goes on, and its NUL.
  char bytes[PERFLET_USER_ARGUMENT_SIZE + 5];
};
