// What perflet runs in the kernel beside any scriptlet: the upkeep of the set of recorded
// threads, and the program that turns a kept event into a sample.
#include <asm/ptrace.h>
#include <perflet.h>

#include <bpf/bpf_tracing.h>

#include "runtime_layout.h"

char _license[] SEC("license") = "Dual MIT/GPL";

// Just the members that are used. CO-RE finds them in the running kernel.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct upid {
  int nr;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct task_struct {
  unsigned int __state;  // NOLINT(bugprone-reserved-identifier)
  void* mm;
  int pid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
};
#pragma clang attribute pop

struct task_iteration {
  struct {
    struct seq_file* output;
  }* meta;
  struct task_struct* task;
};

struct scratch {
  u64 in_use;
  struct perflet_kept kept;
  char record[PERFLET_MAX_RECORD];
  struct perflet_user_copy room_for_copies[PERFLET_MAX_USER_ARGUMENTS];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(struct perflet_scope));
} scope SEC(".maps");

// perflet sets its size.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, u32);
  __type(value, enum perflet_seed);
} seeds SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, PERFLET_MAX_SITES);
  __type(key, u32);
  __type(value, struct perflet_site);
} sites SEC(".maps");

// Since Linux 7.2 a program on a system call can be preempted, or interrupted by another.
enum { SCRATCHES_PER_CPU = 4 };

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, SCRATCHES_PER_CPU);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

// The second is empty unless stacks are unwound. Its events copy only the top of each.
struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(int));
} outputs SEC(".maps"), shallow_outputs SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(int));
} wakeups SEC(".maps");

// Nothing interrupts one kprobe's programs with another's.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(struct perflet_hit));
} kernel_hits SEC(".maps");

// A uprobe's programs can sleep and be preempted, so each thread that has had a hit has its own.
// Task storage would need a function that only GPL-compatible scriptlets may call.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, PERFLET_MAX_PROBED_THREADS);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(struct perflet_hit));
} user_hits SEC(".maps");

// These hold `emit` and `emit_hit`, for the gate in front of each scriptlet to jump to.
struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(u32));
  __uint(value_size, sizeof(int));
} emitter SEC(".maps"), hit_emitter SEC(".maps");

static __always_inline void* only_value(void* array) {
  u32 zero = 0;
  return bpf_map_lookup_elem(array, &zero);
}

static __always_inline u32 current_tid(void) {
  return bpf_get_current_pid_tgid();
}

static __always_inline u64* word_for(struct perflet_scope* shared, u32 tid) {
  u64 index = tid / 64;
  barrier_var(index);  // Keeps the mask below, which is what the verifier goes by.
  return &shared->recorded[index & (PERFLET_MAX_TID / 64 - 1)];
}

static __always_inline bool is_recorded(struct perflet_scope* shared, u32 tid) {
  return *word_for(shared, tid) >> tid % 64 & 1;
}

static __always_inline void set_recorded(struct perflet_scope* shared, u32 tid, bool recorded) {
  if (is_recorded(shared, tid) == recorded) return;
  const u64 bit = 1ULL << tid % 64;
  if (recorded) {
    __sync_fetch_and_or(word_for(shared, tid), bit);
  } else {
    __sync_fetch_and_and(word_for(shared, tid), ~bit);
  }
}

// The id that perflet knows the task by. perflet is the current task, and is shown only tasks of
// its own namespace and of those inside it.
static __always_inline u32 visible_id(struct task_struct* task) {
  const u32 level = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), thread_pid, level);
  const char* numbers = (const char*)BPF_CORE_READ(task, thread_pid)->numbers;
  struct upid* number = (void*)(numbers + (u64)level * bpf_core_type_size(struct upid));
  return BPF_CORE_READ(number, nr);
}

SEC("iter/task")
int seed(struct task_iteration* iteration) {
  struct perflet_scope* shared = only_value(&scope);
  struct task_struct* task = iteration->task;
  if (!shared || !task) return 0;

  const u32 pid = visible_id(task->group_leader);
  const enum perflet_seed* process = bpf_map_lookup_elem(&seeds, &pid);
  const u32 tid = visible_id(task);
  const enum perflet_seed* thread = bpf_map_lookup_elem(&seeds, &tid);
  if (thread && *thread == PERFLET_SEED_COMMAND) {
    shared->awaiting_exec = task->pid;
  } else if (thread || (process && *process == PERFLET_SEED_PROCESS)) {
    set_recorded(shared, task->pid, true);
  }
  return 0;
}

SEC("iter/task")
int list_sleepers(struct task_iteration* iteration) {
  struct perflet_scope* shared = only_value(&scope);
  struct task_struct* task = iteration->task;
  if (!shared || !task || !task->mm || task->__state == 0 || !is_recorded(shared, task->pid)) {
    return 0;
  }

  struct perflet_sleeper sleeper = {.pid = (s32)visible_id(task->group_leader),
                                    .tid = (s32)visible_id(task)};
  bpf_probe_read_kernel(&sleeper.registers, sizeof(sleeper.registers),
                        (const void*)bpf_task_pt_regs(task));
  bpf_seq_write(iteration->meta->output, &sleeper, sizeof(sleeper));
  return 0;
}

// Earlier than sched_process_fork, so a scriptlet there already finds the child recorded. The bit
// is always written, since the id may have belonged to a recorded thread.
SEC("raw_tp/task_newtask")
int BPF_PROG(on_new_task, struct task_struct* child) {
  struct perflet_scope* shared = only_value(&scope);
  if (!shared) return 0;
  set_recorded(shared, BPF_CORE_READ(child, pid),
               shared->follow_children && is_recorded(shared, current_tid()));
  return 0;
}

// An exec renames the task right after it enables events, so scriptlets see what those see.
SEC("raw_tp/task_rename")
int BPF_PROG(on_rename) {
  struct perflet_scope* shared = only_value(&scope);
  const u32 tid = current_tid();
  if (!shared || tid == 0 || shared->awaiting_exec != tid) return 0;
  shared->awaiting_exec = 0;
  set_recorded(shared, tid, true);
  return 0;
}

// A thread that is not the first takes the first one's id when it execs.
SEC("raw_tp/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task, u32 old_tid) {
  struct perflet_scope* shared = only_value(&scope);
  if (!shared || old_tid == current_tid()) return 0;
  set_recorded(shared, current_tid(), is_recorded(shared, old_tid));
  set_recorded(shared, old_tid, false);
  return 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(on_exit) {
  struct perflet_scope* shared = only_value(&scope);
  if (shared) set_recorded(shared, current_tid(), false);
  return 0;
}

// It fires in whichever task does the waking, so the woken thread's own events miss it.
SEC("raw_tp/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct* task) {
  struct perflet_scope* shared = only_value(&scope);
  u32 tid = BPF_CORE_READ(task, pid);
  if (shared && is_recorded(shared, tid)) {
    bpf_perf_event_output(ctx, &wakeups, BPF_F_CURRENT_CPU, &tid, sizeof tid);
  }
  return 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(forget_hit) {
  const u32 tid = current_tid();
  bpf_map_delete_elem(&user_hits, &tid);
  return 0;
}

// Tells the verifier what perflet has made sure of.
static __always_inline u64 at_most(u64 value, u64 limit) {
  asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "r"(limit));
  return value;
}

static __always_inline u64 word_at(const char* record, u64 offset) {
  return *(const u64*)(record + at_most(offset, PERFLET_MAX_RECORD));
}

// Returns the size of the record.
static __always_inline u64 copy_record(char* copy, void* record, const struct perflet_site* site) {
  u64 size = at_most(site->fixed_size, PERFLET_MAX_RECORD);
  bpf_probe_read_kernel(copy, size, record);
  if (site->dynamic_field_count == 0) return size;

  for (int i = 0; i < PERFLET_MAX_DYNAMIC_FIELDS && i < site->dynamic_field_count; ++i) {
    const u32 place = word_at(copy, site->dynamic_fields[i].offset);
    const u64 end = site->dynamic_fields[i].base + (place & 0xffff) + (place >> 16);
    // The larger of the two, without a branch that would double the verifier's paths.
    size -= (size - end) & (s64)(size - end) >> 63;
  }
  size = at_most(size, PERFLET_MAX_RECORD);
  bpf_probe_read_kernel(copy, size, record);
  return size;
}

static __always_inline void copy_user_argument(struct perflet_user_copy* copy, const char* record,
                                               struct perflet_user_argument argument) {
  const void* address = (const void*)word_at(record, argument.pointer_offset);
  copy->size = 0;
  if (!address) return;

  if (argument.length_offset == 0) {
    copy->size = (s32)bpf_probe_read_user_str(copy->bytes, PERFLET_USER_ARGUMENT_SIZE + 2, address);
    return;
  }
  const u64 size = at_most(word_at(record, argument.length_offset), PERFLET_USER_ARGUMENT_SIZE + 1);
  copy->size = bpf_probe_read_user(copy->bytes, size, address) == 0 ? (s32)size : -1;
}

// Returns the fields that every record starts with.
static __always_inline u64 describe_task(struct perflet_kept* kept) {
  const u32 tid = current_tid();
  struct perflet_scope* shared = only_value(&scope);
  kept->comm[0] = '\0';
  if (shared && (shared->name_every_task || !is_recorded(shared, tid))) {
    bpf_get_current_comm(kept->comm, PERFLET_COMM_SIZE);
  }
  return (u64)tid << 32;
}

// Returns the number of bytes to send.
static __always_inline u64 describe(struct scratch* scratch, void* record,
                                    const struct perflet_site* site) {
  struct pt_regs* registers = (struct pt_regs*)bpf_task_pt_regs(bpf_get_current_task_btf());
  scratch->kept.user_address = PT_REGS_IP(registers);

  u64 size = copy_record(scratch->record, record, site);
  scratch->kept.record_size = size;
  // Where the common fields belong, BPF is shown a kernel address.
  *(u64*)scratch->record = describe_task(&scratch->kept);

  for (int i = 0; i < PERFLET_MAX_USER_ARGUMENTS && i < site->user_argument_count; ++i) {
    copy_user_argument((void*)(scratch->record + size), scratch->record, site->user_arguments[i]);
    size += sizeof(struct perflet_user_copy);
  }
  return sizeof scratch->kept + size;
}

static __always_inline struct scratch* claim_scratch(void) {
  for (u32 tries = 0; tries < SCRATCHES_PER_CPU; ++tries) {
    const u32 index = tries;
    struct scratch* scratch = bpf_map_lookup_elem(&scratches, &index);
    if (scratch && __sync_lock_test_and_set(&scratch->in_use, 1) == 0) return scratch;
  }
  return NULL;
}

static __always_inline bool output(void* context, struct perflet_kept* kept, u64 size) {
  return bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, kept, size) == 0 ||
         bpf_perf_event_output(context, &shallow_outputs, BPF_F_CURRENT_CPU, kept, size) == 0;
}

static __always_inline bool send(void* record, u32 index, const struct perflet_site* site) {
  struct scratch* scratch = claim_scratch();
  if (!scratch) return false;

  scratch->kept.site = index;
  const u64 size = describe(scratch, record, site);
  const bool is_sent = output(record, &scratch->kept, size);
  scratch->in_use = 0;
  return is_sent;
}

static __always_inline bool is_due(struct perflet_site* site) {
  return site->period <= 1 || (__sync_fetch_and_add(&site->kept, 1) + 1) % site->period == 0;
}

// Always returns 1: a 0 would hide the event from every other tracer.
SEC("tracepoint")
int emit(void* record) {
  const u32 index = bpf_get_attach_cookie(record);
  struct perflet_site* site = bpf_map_lookup_elem(&sites, &index);
  if (!site || !is_due(site)) return 1;

  if (!send(record, index, site)) __sync_fetch_and_add(&site->lost, 1);
  return 1;
}

// Moves the texts up to follow one another, and returns the size of the record.
static __always_inline u64 pack_texts(char* record, const struct perflet_site* site) {
  enum { LAST_START = PERFLET_MAX_PROBE_RECORD - PERFLET_TEXT_ROOM };
  _Static_assert(PERFLET_TEXT_ROOM == PERFLET_TEXT_SIZE, "scriptlets may read all of the room");

  u64 size = site->fixed_size;
  for (int i = 0; i < PERFLET_MAX_PROBE_TEXTS && i < site->dynamic_field_count; ++i) {
    const struct perflet_dynamic_field text = site->dynamic_fields[i];
    const u64 length =
        bpf_probe_read_kernel_str(record + at_most(size, LAST_START), PERFLET_TEXT_ROOM,
                                  record + at_most(text.base, LAST_START));
    *(u64*)(record + at_most(text.offset, LAST_START)) = length << 16 | size;
    size += length;
  }
  return at_most(size, PERFLET_MAX_PROBE_RECORD);
}

SEC("kprobe")
int emit_hit(struct pt_regs* registers) {
  const u32 index = bpf_get_attach_cookie(registers);
  struct perflet_site* site = bpf_map_lookup_elem(&sites, &index);
  if (!site || !is_due(site)) return 0;

  const u32 tid = current_tid();
  struct perflet_hit* hit =
      site->is_in_kernel ? only_value(&kernel_hits) : bpf_map_lookup_elem(&user_hits, &tid);
  if (hit) {
    *(u64*)hit->record = describe_task(&hit->kept);
    const u64 size = pack_texts(hit->record, site);
    hit->kept.site = index;
    hit->kept.record_size = size;
    if (output(registers, &hit->kept, sizeof hit->kept + size)) return 0;
  }
  __sync_fetch_and_add(&site->lost, 1);
  return 0;
}
