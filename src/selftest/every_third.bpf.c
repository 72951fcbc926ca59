// Keeps the calls of a function of perflet's own whose argument is a multiple of three.
#include <perflet.h>

SEC("exec=/proc/self/exe;func=perflet_test_target $arg1")
int every_third(struct pt_regs* ctx, int err, unsigned long number) {
  return !err && number % 3 == 0;
}
