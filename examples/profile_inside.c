// Profiles only the time that threads spend inside one function, and in all that it calls: libc's
// malloc, or the one that POINT names. WHEN picks calls by the ARGUMENTS that are listed.
//
//   perflet record -g -e profile_inside.c --clang-opt "-DPOINT='\"exec=./app;parse\"'" -- ./app
//
// Or set them in a file of your own, and record with that:
//
//   #define POINT "exec=./server;handle"
//   #define ARGUMENTS "kind=request->kind"
//   #define WHEN (perflet_arg(kind) == 2)
//   #include "profile_inside.c"
#include <perflet.h>
#include <vmlinux.h>

#include <bpf/bpf_tracing.h>

#ifndef POINT
#define POINT "exec=libc;malloc"
#endif
#ifndef ARGUMENTS
#define ARGUMENTS ""
#endif
#ifndef WHEN
#define WHEN true
#endif
#ifndef EVENT
#define EVENT "cpu-clock"
#endif

// A call, by the stack pointer that it starts and ends with, and the return address that is there.
struct call {
  u64 stack;
  u64 return_address;
};

// The outermost call of each thread that is in one. A thread that exits in one is evicted in time.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 32768);
  __type(key, u32);
  __type(value, struct call);
} calls SEC(".maps");

static u64 word_at(u64 address, u64 otherwise) {
  u64 word;
  return bpf_probe_read_user(&word, sizeof word, (void*)address) == 0 ? word : otherwise;
}

// An exception or a longjmp ends a call without a return, which a count of calls would miss. The
// stack shows it: it is shallower than the call, or has been used again.
static bool is_inside(u32 tid, u64 stack) {
  const struct call* call = bpf_map_lookup_elem(&calls, &tid);
  return call && stack <= call->stack &&
         word_at(call->stack, call->return_address) == call->return_address;
}

// Inlined copies have no return.
SEC("inlines=no;" POINT " " ARGUMENTS)
int entered(struct pt_regs* ctx) {
  const u32 tid = bpf_get_current_pid_tgid();
  const u64 stack = PT_REGS_SP(ctx);
  if (is_inside(tid, stack + sizeof(u64))) return 0;

  if (WHEN) {
    const struct call call = {stack, word_at(stack, 0)};
    bpf_map_update_elem(&calls, &tid, &call, BPF_ANY);
  } else {
    bpf_map_delete_elem(&calls, &tid);
  }
  return 0;
}

SEC(POINT "%return")
int returned(struct pt_regs* ctx) {
  const u32 tid = bpf_get_current_pid_tgid();
  if (!is_inside(tid, PT_REGS_SP(ctx) + sizeof(u64))) bpf_map_delete_elem(&calls, &tid);
  return 0;
}

// The sample's own registers are the kernel's during a system call or a fault.
SEC("sample:" EVENT)
int sampled(struct bpf_perf_event_data* ctx) {
  struct pt_regs* user = (struct pt_regs*)bpf_task_pt_regs(bpf_get_current_task_btf());
  return is_inside(bpf_get_current_pid_tgid(), PT_REGS_SP(user));
}
