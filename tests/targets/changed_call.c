// GCC passes `doubled` the one member that it reads, and names the result `doubled.isra.0`.
#include "target.h"

struct pair {
  long first;
  long second;
};

static __attribute__((noinline)) long doubled(const struct pair* pair) {
  return pair->second * 2;
}

CALLED long unchanged(const struct pair* pair) {
  return doubled(pair) + 1;
}

int main(void) {
  const struct pair pair = {1, 2};
  return unchanged(&pair) != 5;
}
