// The kernel's types and libc's in one file.
#include <perflet.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vmlinux.h>

char name[16];

SEC("syscalls:sys_enter_epoll_pwait")
int note_name(void* call) {
  BPF_CORE_READ_STR_INTO(&name, bpf_get_current_task_btf(), comm);
  return 0;
}

SEC("perfhook:record_end")
void print_name(void* ctx) {
  puts(name);
}
