// Says how long each command took, as `time` would for every program that a build or a script
// starts. A long command line is shown without its options, and if need be only the end of that.
//
//   perflet record -e command_times.c -- make
#include <vmlinux.h>

#include <perflet.h>

// Both include the children that a command has waited for. The kernel adds up CPU time at each
// tick, so up to 4 ms of a command's own is missing, and one as short as that can show none.
PERFLET_TIME_SUM(wall, perflet_name program, perflet_text line);
PERFLET_TIME_SUM(cpu, perflet_name program, perflet_text line);

struct command {
  u64 start, earlier_cpu;
  perflet_name program;
  perflet_text line;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct command);
} commands SEC(".maps");

enum { most_words = 256, longest_word = 4096, longest_line = 100 };

// Room to put a line together in.
struct draft {
  u64 size;
  char text[2 * longest_word];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, struct draft);
} drafts SEC(".maps");

static void read_line(const struct mm_struct* memory, perflet_text* line) {
  const u32 only = 0;
  struct draft* draft = bpf_map_lookup_elem(&drafts, &only);
  if (!draft) return;
  draft->size = 0;

  const u64 end = memory->arg_end;
  const bool is_short = end - memory->arg_start <= longest_line;
  for (u64 i = 0, at = memory->arg_start; i < most_words && at < end; ++i) {
    const u64 used = *(volatile u64*)&draft->size;
    if (used >= longest_word) break;
    char* word = draft->text + used;
    const long size = bpf_probe_read_user_str(word, longest_word, (const void*)at);
    if (size <= 0 || size > longest_word) break;
    at += size;
    word[size - 1] = ' ';
    draft->size += is_short || word[0] != '-' ? size : 0;
  }

  // The last space becomes the end.
  const u64 size = *(volatile u64*)&draft->size;
  if (size == 0 || size > sizeof draft->text) return;
  draft->text[size - 1] = '\0';
  const u64 excess = size > longest_line ? size - longest_line : 0;
  bpf_probe_read_kernel_str(line, longest_line, draft->text + excess);
  if (excess) __builtin_memcpy(line, "...", 3);
}

// The process holds the time of its threads and children that have ended.
static u64 cpu_time(const struct task_struct* task) {
  const struct signal_struct* process = task->signal;
  return task->se.sum_exec_runtime + process->sum_sched_runtime + process->cutime + process->cstime;
}

static void finish(const struct command* command, const struct task_struct* task) {
  perflet_add(wall, bpf_ktime_get_ns() - command->start, command->program, command->line);
  perflet_add(cpu, cpu_time(task) - command->earlier_cpu, command->program, command->line);
}

SEC("sched:sched_process_exec")
int started(void* event) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct command* command =
      bpf_task_storage_get(&commands, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!command) return 0;
  if (command->start) finish(command, task);  // A wrapper, which ends by running another.

  *command = (struct command){bpf_ktime_get_ns(), cpu_time(task), perflet_comm()};
  read_line(task->mm, &command->line);
  return 0;
}

SEC("sched:sched_process_exit")
int ended(void* event) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct command* command = bpf_task_storage_get(&commands, task, 0, 0);
  if (command) finish(command, task);  // Not a later thread, or a fork that ran no other program.
  return 0;
}
