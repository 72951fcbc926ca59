// A hook that makes the mistake which a macro chooses.
#include <perflet.h>

extern int ubpf_printf(const char* format, ...);
extern int ubpf_map_lookup_elem(void* map, void* key, void* value);
extern int ubpf_puts(const char* text);

#ifndef HOOK
#define HOOK "perf_record_end"
#endif

struct {
  unsigned type, key_size, value_size, max_entries;
} wide SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 64, 1};

const volatile int constant = 1;

static __attribute__((noinline)) int element(volatile int* array, long index) {
  return array[index];  // OUT_OF_BOUNDS
}

SEC("syscalls:sys_enter_epoll_pwait")
int keep(void* record) {
  return 1;
}

SEC("UBPF;" HOOK)
int mistake(volatile int* samples) {
#if defined(OUT_OF_BOUNDS)
  return element(samples, *samples);
#elif defined(READ_ONLY)
  *(volatile int*)&constant = 2;  // READ_ONLY
#elif defined(RUNAWAY)
  while (*samples) continue;  // RUNAWAY
#elif defined(BAD_FORMAT)
  ubpf_printf((char*)0x12345678);  // BAD_FORMAT
#elif defined(BAD_STRING)
  ubpf_printf("%s", (char*)0x12345678);  // BAD_STRING
#elif defined(SHORT_VALUE)
  u32 key = 0;
  ubpf_map_lookup_elem(&wide, &key, (void*)samples);  // SHORT_VALUE
#elif defined(KERNEL_FUNCTION)
  bpf_get_current_pid_tgid();  // KERNEL_FUNCTION
#elif defined(UNKNOWN_FUNCTION)
  ubpf_puts("text");
#endif
  return 0;
}
