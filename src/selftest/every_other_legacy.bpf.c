// The same as every_other.bpf.c, as it was written in 2015: no headers, and a section `maps`.
#define SEC(name) __attribute__((section(name), used))

#ifndef EVENT
#define EVENT "syscalls:sys_enter_epoll_pwait"
#endif

struct map_definition {
  unsigned type, key_size, value_size, max_entries;
};

static void* (*map_lookup_elem)(void* map, void* key) = (void*)1;

enum { ARRAY = 2 };
struct map_definition flip SEC("maps") = {ARRAY, sizeof(int), sizeof(int), 1};

SEC(EVENT)
int every_other(void* record) {
  int key = 0;
  int* keep = map_lookup_elem(&flip, &key);
  if (!keep) return 0;
  return *keep = !*keep;
}

char _license[] SEC("license") = "GPL";
int _version SEC("version") = 0x40100;
