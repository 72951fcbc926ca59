// Keeps a call of epoll_pwait if the kernel's task_struct agrees about who made it.
#include <perflet.h>
#include <vmlinux.h>

SEC("syscalls:sys_enter_epoll_pwait")
int same_thread(void* record) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  return BPF_CORE_READ(task, pid) == (pid_t)bpf_get_current_pid_tgid();
}
