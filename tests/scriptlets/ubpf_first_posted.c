// The form of perf's own example: no include, no event, and one void hook.
#define SEC(NAME) __attribute__((section(NAME), used))

static int (*ubpf_printf)(char* format, ...) = (void*)4;

SEC("UBPF;perf_record_exit")
void report(int* samples) {
  char format[] = "%d samples\n";
  ubpf_printf(format, *samples);
}
