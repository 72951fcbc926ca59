// Exceptions that pass through calls. A line is printed for each call that returns.
#include "target.h"

struct Failure {};

struct Cleanup {
  ~Cleanup() { opaque(0); }
};

CALLED int passing(int n) {
  const Cleanup cleanup;
  if (n % 3 == 0) throw Failure();
  printf("passing n=%d retval=%d\n", n, -n);
  return -n;
}

// The innermost call throws, two more are unwound, and the fourth catches.
CALLED int nested(int n) {
  if (n == 0) throw Failure();

  int result = 0;
  try {
    result = nested(n - 1) + 1;
  } catch (const Failure&) {
    if (n < 3) throw;
    result = 100;
  }
  printf("nested n=%d retval=%d\n", n, result);
  return result;
}

int main() {
  int caught = 0;
  for (int n = 0; n < 9; ++n) {
    try {
      passing(n);
    } catch (const Failure&) {
      ++caught;
    }
  }

  nested(5);
  nested(4);
  return caught == 3 ? 0 : 1;
}
