#include <perflet.h>

SEC("perfhook:record_end")
int end(void* ctx) {
  return bpf_ktime_get_ns() == 0;
}
