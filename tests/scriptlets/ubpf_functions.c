// Calls each of the seven functions, which it leaves to perflet to declare.
#include <perflet.h>

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 8);
  __type(key, u32);
  __type(value, u64);
} squares SEC(".maps");

static __attribute__((noinline)) u64 sum_of_squares(void) {
  u64 sum = 0;
  u32 key;
  for (u32* previous = NULL; ubpf_map_get_next_key(&squares, previous, &key) == 0;
       previous = &key) {
    u64 square;
    if (ubpf_map_lookup_elem(&squares, &key, &square) == 0) sum += square;
  }
  return sum;
}

SEC("UBPF;perf_record_end")
void report(void) {
  char word[8];
  ubpf_memcpy(word, "pear", 5);
  ubpf_printf("%-6s|%d %d %d\n", word, ubpf_strcmp(word, "pear"), ubpf_strcmp(word, "plum") < 0,
              ubpf_memcmp(word, "peach", 3));

  for (u32 key = 1; key <= 4; ++key) {
    u64 square = (u64)key * key;
    ubpf_map_update_elem(&squares, &key, &square, BPF_NOEXIST);
  }
  ubpf_printf("sum %llu\n", sum_of_squares());
  ubpf_printf("not a map: %d\n", ubpf_map_lookup_elem(word, word, word));
}
