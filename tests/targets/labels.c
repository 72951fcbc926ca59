// Symbols that are awkward to name. It needs no library, so it links for any architecture.
#define CALLED __attribute__((noinline, used))

volatile int sink;

int imported(int);
int also_imported(int);

// Its name is also how C++ mangles `float`.
CALLED int f(int n) {
  return imported(n) + also_imported(sink);
}

CALLED static void hidden(void) {
  sink = 1;
}

CALLED void __strong(void) {
  sink = 2;
}
void strong(void) __attribute__((alias("__strong")));
void weak_with_the_longest_name(void) __attribute__((weak, alias("__strong")));

#ifdef __x86_64__
__asm__(
    ".text\n"
    ".type dies, @function\n"
    "dies: call hidden\n"
    ".size dies, . - dies\n"
    ".type after_call, @function\n"
    "after_call: .nops 8, 1\n"
    ".size after_call, . - after_call\n"
    ".type after_nop, @function\n"
    "after_nop: ret\n"
    ".size after_nop, . - after_nop\n"
    ".section .first, \"ax\"\n"
    ".type sizeless, @function\n"
    "sizeless: .nops 16\n"
    ".section .second, \"ax\"\n"
    ".nops 16\n"
    ".text");
#endif
