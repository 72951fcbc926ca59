// Written for libbpf, which takes arguments and results from the registers.
#include <asm/ptrace.h>
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char _license[] SEC("license") = "GPL";

SEC("uprobe/./server:handle_request")
int BPF_KPROBE(late, const void* request, int id) {
  return id >= 3;
}

SEC("uretprobe/./server:handle_request")
int BPF_KRETPROBE(failed, int result) {
  return result < 0;
}
