// The scriptlet of a probe that has no filter.
#include <perflet.h>

SEC("filter=filter")
int keep_all(struct pt_regs* registers) {
  return 1;
}
