// For each line on stdin, calls `watched` and says whether there is a breakpoint in its code.
#include <stdio.h>
#include <string.h>

enum { breakpoint = 0xcc };

// The linker defines these around the section.
extern const char __start_watched_code[], __stop_watched_code[];

static __attribute__((section("watched_code"))) int watched(int n) {
  return n + 1;
}

// A call through this is neither inlined nor specialised.
static int (*volatile call)(int) = watched;

int main(void) {
  fputs("ready\n", stderr);

  char line[16];
  for (int n = 1; fgets(line, sizeof(line), stdin); ++n) {
    call(n);
    const size_t size = __stop_watched_code - __start_watched_code;
    puts(memchr(__start_watched_code, breakpoint, size) ? "trapped" : "intact");
    fflush(stdout);
    fprintf(stderr, "answered %d\n", n);
  }
  return 0;
}
