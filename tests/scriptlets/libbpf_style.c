// Written for libbpf, with its headers and its section names.
#include <linux/bpf.h>
#include <stdint.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

uint64_t calls;

SEC("tp/syscalls/sys_enter_epoll_pwait")
int every_third(void* record) {
  return ++calls % 3 == 0;
}
