// Pins its map in the folder `pins`, opens it again, and passes something that is not a map.
#include <perflet.h>
#include <stdio.h>

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, u32);
  __type(value, u64);
} kept SEC(".maps");

SEC("perfhook:test")
void pin(void* ctx) {
  const int absent = jit_helper__map_get("pins/kept");
  const int pinned = jit_helper__map_pin(ctx, &kept, "pins/kept");
  const int opened = jit_helper__map_get("pins/kept");
  printf("%d %d %d %d\n", absent, pinned, opened > 0, jit_helper__map_pin(ctx, stdout, "pins/x"));
}
