// Awkward signatures and types in C. Each `probe:` comment is a probe that the tests set.
#include <stdbool.h>

#include "target.h"

struct empty {};

struct pair {
  int first, second;
};

struct mixed {
  double weight;
  long count;
};

struct large {
  long words[5];
};

// probe: after_floats wanted
CALLED void after_floats(float ratio, double weight, int wanted) {
  printf("after_floats wanted=%d\n", wanted);
}

// probe: after_empty wanted
CALLED void after_empty(struct empty empty, int wanted) {
  printf("after_empty wanted=%d\n", wanted);
}

// probe: after_small pair.second mixed.count wanted
CALLED void after_small(struct pair pair, struct mixed mixed, long wanted) {
  printf("after_small second=%d count=%ld wanted=%ld\n", pair.second, mixed.count, wanted);
}

// probe: after_large large.words[3] wanted
CALLED void after_large(struct large large, int wanted) {
  printf("after_large words=%ld wanted=%d\n", large.words[3], wanted);
}

// probe: many $params
CALLED void many(int a, long b, int c, long d, int e, long f, int g, short h, long i) {
  printf("many a=%d b=%ld c=%d d=%ld e=%d f=%ld g=%d h=%d i=%ld\n", a, b, c, d, e, f, g, h, i);
}

enum direction { BACKWARD = -2, FORWARD = 7 };

// probe: narrow c s i byte flag direction huge low=i:u8 bits=i:x32 as_signed=byte:s8
CALLED void narrow(char c, short s, int i, unsigned char byte, bool flag, enum direction direction,
                   unsigned long huge) {
  printf("narrow c=%d s=%d i=%d byte=%d flag=%d direction=%d", c, s, i, byte, flag, direction);
  printf(" huge=%lu low=%d bits=%#x as_signed=%d\n", huge, (unsigned char)i, i, (signed char)byte);
}

struct flags {
  unsigned ready : 1;
  int delta : 5;
  unsigned level : 11;
  long offset : 40;
};

struct __attribute__((packed)) wire {
  unsigned char version : 3;
  int straddling : 31;
};

// probe: bitfields flags->ready flags->delta flags->level flags->offset wire->straddling
CALLED void bitfields(const struct flags* flags, const struct wire* wire) {
  printf("bitfields ready=%d delta=%d level=%d offset=%ld straddling=%d\n", flags->ready,
         flags->delta, flags->level, (long)flags->offset, wire->straddling);
}

typedef struct node {
  char tag[8];
  struct pair inner;
  union {
    struct {
      short left, right;
    };
    int both;
  };
  short grid[2][3];
  struct pair* pairs;
  const struct node* next;
} node_t;

// probe: members n->tag n->inner.second n->right n->grid[1][2] n->pairs[1].first
CALLED void members(const node_t* n) {
  printf("members tag=\"%s\" second=%d right=%d grid=%d first=%d\n", n->tag, n->inner.second,
         n->right, n->grid[1][2], n->pairs[1].first);
}

// probe: pointers n n->next->next->left *count at=&n->inner ((struct pair*)raw)->second
CALLED void pointers(const node_t* n, const int* count, const void* raw) {
  printf("pointers n=%p left=%d count=%d at=%p second=%d\n", n, n->next->next->left, *count,
         &n->inner, ((const struct pair*)raw)->second);
}

long total = -5;
struct pair limits = {10, 20};
static volatile short in_file;

// probe: globals total limits.second in_file in_function
CALLED void globals(void) {
  static volatile int in_function = 40;
  printf("globals total=%ld second=%d in_file=%d in_function=%d\n", total, limits.second, in_file,
         in_function);
  ++in_function;
}

// The kernel maps a file's pages 64 kB at a time, so nothing else brings this text in.
static const struct {
  char before[1 << 16], text[32], after[1 << 16];
} distant = {.text = "never touched"};

// probe: texts literal:string untouched:string words[1]:string
CALLED void texts(const char* literal, const char* untouched, const char** words) {
  printf("texts literal=\"%s\" untouched=\"%s\" words=\"%s\"\n", literal, untouched, words[1]);
}

// probe: reals *ratio mixed->weight
CALLED void reals(const float* ratio, const struct mixed* mixed) {
  printf("reals ratio=%g weight=%g\n", *ratio, mixed->weight);
}

static void pass_by_value(int seed) {
  after_floats(1.5f, 2.5, seed);
  after_empty((struct empty){}, seed + 100);
  after_small((struct pair){seed, -seed}, (struct mixed){0.5, seed * 3}, seed + (1L << 40));
  after_large((struct large){{1, 2, 3, seed * 4, 5}}, seed + 200);
  many(seed, -2, 3, -4, 5, -6, seed * 7, -8 * seed, -(9L << 33));
  narrow(-seed, -300 - seed, -70000 - seed, 150 + seed, seed % 2, seed % 2 ? BACKWARD : FORWARD,
         -1UL - seed);
}

static void pass_in_memory(int seed) {
  bitfields(&(struct flags){seed % 2, -(seed % 16), 1900 + seed, -(1L << 35) - seed},
            &(struct wire){5, -1000000000 - seed});

  struct pair pairs[] = {{1, 2}, {seed * 5, seed * 6}};
  const node_t last = {.left = -seed};
  const node_t middle = {.next = &last};
  const node_t first = {"first", {3, seed}, {{7, -seed}}, {{0}, {0, 0, seed * 9}}, pairs, &middle};
  members(&first);
  pointers(&first, &seed, &pairs[1]);

  total *= seed;
  limits.second += seed;
  in_file = -seed;
  globals();

  texts("a literal", distant.text, (const char*[]){"zero", seed % 2 ? "odd" : "even"});
  reals(&(float){seed + 0.5f}, &(struct mixed){-0.25 - seed});
}

static void calls(int seed) {
  pass_by_value(seed);
  pass_in_memory(seed);
}

int main(int argc, char** argv) {
  return run_with_seeds(calls, argc, argv);
}
