// Lists the files that were opened, and those that could not be, with the error.
//
//   perflet record -e files_opened.c -- cc -c hello.c
#include <perflet.h>

PERFLET_COUNTER(opened, perflet_text path);
PERFLET_COUNTER(failed, perflet_text path, perflet_errno error);

// The address of the path that each thread is opening. At the entry its page may not be in memory,
// so it is read at the exit, when the kernel has paged it in.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, u64);
} paths SEC(".maps");

static int remember(u64 address) {
  u64* path =
      bpf_task_storage_get(&paths, bpf_get_current_task_btf(), 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (path) *path = address;
  return 0;
}

static int count(long result) {
  const u64* path = bpf_task_storage_get(&paths, bpf_get_current_task_btf(), 0, 0);
  if (!path) return 0;  // The call began before the recording.

  if (result >= 0) {
    perflet_count(opened, perflet_text_at((const void*)*path));
  } else {
    perflet_count(failed, perflet_text_at((const void*)*path), -result);
  }
  return 0;
}

SEC("syscalls:sys_enter_open")
int enter_open(struct perflet_sys_enter* call) {
  return remember(call->args[0]);
}

SEC("syscalls:sys_exit_open")
int leave_open(struct perflet_sys_exit* call) {
  return count(call->ret);
}

// The pattern takes in openat2.
SEC("syscalls:sys_enter_openat*")
int enter_openat(struct perflet_sys_enter* call) {
  return remember(call->args[1]);
}

SEC("syscalls:sys_exit_openat*")
int leave_openat(struct perflet_sys_exit* call) {
  return count(call->ret);
}
