// Keeps every other hit, wherever it is, of a probe that has many sites.
#include <perflet.h>

static int hits;

SEC("exec=./inlined;scale n")
int every_other(struct pt_regs* ctx) {
  return hits++ % 2 == 0;
}
