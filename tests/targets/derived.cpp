// Its debug information only declares Base, since base.cpp has the virtual table.
#include "base.h"

struct Derived : Base {
  int own = 0;
};

__attribute__((noinline)) int total(const Derived* derived) {
  return derived->inherited + derived->own;
}

int main() {
  const Derived derived;
  return total(&derived);
}
