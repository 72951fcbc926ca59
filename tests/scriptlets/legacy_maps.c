// Keeps every other call, through maps whose definitions have -DWORDS words.
#define SEC(name) __attribute__((section(name), used))

struct definition {
  unsigned words[WORDS];
};

enum { HASH = 1, ARRAY = 2 };
struct definition unused SEC("maps") = {{HASH, 8, 24, 100}};
struct definition flip SEC("maps") = {{ARRAY, 4, 4, 1}};
static struct definition calls SEC("maps") = {{ARRAY, 4, 8, 2}};

static void* (*map_lookup_elem)(void* map, void* key) = (void*)1;

static __attribute__((noinline)) int count_call(void) {
  int key = 1;
  long* count = map_lookup_elem(&calls, &key);
  return count && ++*count > 0;
}

SEC("syscalls:sys_enter_epoll_pwait")
int every_other(void* record) {
  int key = 0;
  int* keep = map_lookup_elem(&flip, &key);
  if (!keep || !count_call()) return 0;
  return *keep = !*keep;
}
