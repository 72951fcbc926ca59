// Prints a line for each program that starts: its process, its parent and its command line, of
// which the first 199 bytes are shown.
//
//   perflet record -e programs_started.c -- make
#include <vmlinux.h>

#include <perflet.h>

// This fires once an exec has succeeded, so the task's memory is the new program's.
SEC("sched:sched_process_exec")
int started(void* event) {
  const struct task_struct* task = bpf_get_current_task_btf();
  char line[200] = {};

  u64 size = task->mm->arg_end - task->mm->arg_start;
  if (size > sizeof line - 1) size = sizeof line - 1;
  bpf_probe_read_user(line, size, (const void*)task->mm->arg_start);

  // Each argument ends in a NUL. All but the last become spaces.
  for (u64 i = 1; i < sizeof line && i < size; ++i) {
    if (line[i - 1] == '\0') line[i - 1] = ' ';
  }

  perflet_printf("pid=%d parent=%d %s\n", task->tgid, task->real_parent->tgid, line);
  return 0;
}
