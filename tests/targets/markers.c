// USDT markers. `guarded` is passed only while its semaphore is raised.
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "target.h"

#define SEMAPHORE(name) volatile short shop_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(sale);
SEMAPHORE(guarded);

struct order {
  long price;
  short change;
};

long stock[] = {50, 60, 70, 80};

// When optimised, the arguments are in a register, a constant, and memory of two kinds.
CALLED void sell(int n, const struct order* order) {
  STAP_PROBE4(shop, sale, n, -5, order->change, stock[n & 3]);
  printf("sale arg1=%d arg2=-5 arg3=%d arg4=%ld\n", n, order->change, stock[n & 3]);
}

CALLED void refund(const struct order* order) {
  STAP_PROBE4(shop, sale, -1, 9, order->change, stock[2]);
  printf("sale arg1=-1 arg2=9 arg3=%d arg4=%ld\n", order->change, stock[2]);
}

static void calls(int seed) {
  const struct order order = {seed * 100, -seed};
  sell(seed, &order);
  refund(&order);

  const char* item = seed % 2 ? "apple" : "pear";
  if (shop_guarded_semaphore) STAP_PROBE2(shop, guarded, item, seed);
  printf("guarded item=\"%s\" arg2=%d\n", item, seed);
}

int main(int argc, char** argv) {
  return run_with_seeds(calls, argc, argv);
}
