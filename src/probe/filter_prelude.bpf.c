// The start of the scriptlet that is made of a `--filter`. Its loops have few branches, as the
// verifier follows each of them at every byte.
#include <perflet.h>

// A filter uses few of these functions, and is free to mix && and || without parentheses.
#pragma clang diagnostic ignored "-Wunused-function"
#pragma clang diagnostic ignored "-Wlogical-op-parentheses"
#pragma clang diagnostic error "-Wdivision-by-zero"

// A filter is handed the hit, so that it need not be looked up for each argument.
#undef PERFLET_BY_NAME
#define PERFLET_BY_NAME(type, what, name) ((type (*)(void*))PERFLET_CALL_NUMBER(what, name))(hit)

// A function, so that two calls in one expression are in sequence.
static __always_inline void note_unread(long* any_unread, long is_unread) {
  *any_unread |= is_unread;
}

// The verifier goes straight on first, and can put off only 8192 jumps for later. So going straight
// on must be what leaves a loop, or each byte would put one off. clang would turn it around.
static __always_inline bool is_end(u8 byte) {
  asm goto("if %0 != 0 goto +1; goto %l1" : : "r"((u64)byte) : : ended);
  return false;
ended:
  return true;
}

// 0 beyond the end of the text.
static __always_inline char character_at(const char* text, u64 index) {
#pragma clang loop unroll(disable)
  for (u64 i = 0; i < PERFLET_TEXT_SIZE; ++i) {
    if (text[i] == 0 || i == index) return text[i];
  }
  return 0;
}

static __always_inline bool same_text(const char* one, const char* other) {
  u8 difference = 0;
#pragma clang loop unroll(disable)
  for (u64 i = 0; i < PERFLET_TEXT_SIZE; ++i) {
    difference |= one[i] ^ other[i];
    if (is_end(one[i])) break;
  }
  return difference == 0;
}

// See GlobAutomaton.
struct glob {
  u64 entered_by[256];
  u64 staying;
  u64 accepting;
};

static __always_inline bool matches(const char* text, const struct glob* glob) {
  u64 states = 1;
#pragma clang loop unroll(disable)
  for (u64 i = 0; i < PERFLET_TEXT_SIZE; ++i) {
    if (is_end(text[i])) break;
    states = (states << 1 & glob->entered_by[(u8)text[i]]) | (states & glob->staying);
  }
  return (states & glob->accepting) != 0;
}

// BPF has no floating point, but the bits of a magnitude are in the same order as its value.
static __always_inline s64 magnitude(u64 bits, int width) {
  return (s64)(bits & ~0ULL >> (65 - width));
}

static __always_inline s64 rank(u64 bits, int width) {
  return bits >> (width - 1) & 1 ? -magnitude(bits, width) : magnitude(bits, width);
}

static __always_inline bool is_nan(u64 bits, int width) {
  const s64 infinity = width == 32 ? 0x7f800000 : 0x7ff0000000000000;
  return magnitude(bits, width) > infinity;
}
