// Calls the functions of handwritten.S.
#include <stdio.h>

long add_seven(long n);
long sizeless(long n);
long count_down(long n, long result);

int main(void) {
  for (long n = 1; n < 5; ++n) {
    printf("before_add ax=%#lx\n", n);
    printf("after_add ax=%#lx\n", add_seven(n));
    printf("sizeless n=%ld retval=%ld\n", n, sizeless(n));
    printf("count_down n=%ld retval=%ld\n", n * 3, count_down(n * 3, -n));
  }
}
