// Says how long each command took, as `time` would for every program that a build or a script
// starts. A command is shown by its name and the end of its command line.
//
//   perflet record -e command_times.c -- make
#include <vmlinux.h>

#include <perflet.h>

// Both include the children that a command has waited for.
PERFLET_SUM(wall_ms, perflet_name program, perflet_text line);
PERFLET_SUM(cpu_ms, perflet_name program, perflet_text line);

struct command {
  u64 start;
  perflet_text line;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct command);
} commands SEC(".maps");

SEC("sched:sched_process_exec")
int started(void* event) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct command* command =
      bpf_task_storage_get(&commands, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!command) return 0;
  *command = (struct command){.start = bpf_ktime_get_ns()};

  // A compiler's options come first, and its files last.
  char* line = (char*)&command->line;
  u64 size = task->mm->arg_end - task->mm->arg_start;
  if (size > sizeof(command->line) - 1) size = sizeof(command->line) - 1;
  bpf_probe_read_user(line, size, (const void*)(task->mm->arg_end - size));

  // Each argument ends in a NUL. All but the last become spaces.
  for (u64 i = 1; i < sizeof(command->line) && i < size; ++i) {
    if (line[i - 1] == '\0') line[i - 1] = ' ';
  }
  return 0;
}

SEC("sched:sched_process_exit")
int ended(void* event) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct command* command = bpf_task_storage_get(&commands, task, 0, 0);
  if (!command) return 0;  // A later thread, or a fork that ran no other program.

  // The process holds the time of its threads and children that have ended.
  const struct signal_struct* process = task->signal;
  const u64 cpu =
      task->se.sum_exec_runtime + process->sum_sched_runtime + process->cutime + process->cstime;
  perflet_add(wall_ms, (bpf_ktime_get_ns() - command->start) / 1000000, perflet_comm(),
              command->line);
  perflet_add(cpu_ms, cpu / 1000000, perflet_comm(), command->line);
  return 0;
}
