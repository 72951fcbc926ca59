// A runtime that logs its code in a jitdump. Three functions run in turn, as children of `main`:
// `first`, then `second` at the same address, and then `second` again after it has moved.
//
// usage: tiny_jit monotonic|cycles IDLE_COUNT, where the count is of functions that never run.
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <x86intrin.h>

#include "target.h"

enum { LOAD = 0, MOVE = 1, LINES = 2, UNWINDING = 4, SLOT = 128 };

// It keeps no frame pointer, so only its rules lead to its caller.
static const uint8_t code[16] = {
    0x50,              // push %rax
    0x48, 0xff, 0xcf,  // dec %rdi
    0x75, 0xfb,        // jnz to the dec
    0x58,              // pop %rax
    0xc3,              // ret
};

// As they follow the code: a CIE, an FDE, an end mark, and then the index.
static const uint8_t rules[72] = {
    20,   0,    0,    0,    0,    0,    0,    0,    1,    'z',  'R',  0,    1,    0x78, 16,
    1,    0x1b, 0x0c, 7,    8,    0x90, 1,    0,    0,    20,   0,    0,    0,    28,   0,
    0,    0,    0xd0, 0xff, 0xff, 0xff, 16,   0,    0,    0,    0,    0x41, 0x0e, 16,   0x46,
    0x0e, 8,    0,    0,    0,    0,    0,    1,    0x1b, 3,    0x3b, 0xc8, 0xff, 0xff, 0xff,
    1,    0,    0,    0,    0xbc, 0xff, 0xff, 0xff, 0xe4, 0xff, 0xff, 0xff,
};

static FILE* dump;
static int counts_cycles;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return counts_cycles ? __rdtsc() : time.tv_sec * 1000000000UL + time.tv_nsec;
}

static void put(uint64_t word) {
  fwrite(&word, sizeof word, 1, dump);
}

static void begin(uint64_t kind, uint64_t size) {
  put(kind | (16 + size) << 32);
  put(now());
}

static void put_line(uint8_t* address, int line, const char* file) {
  put((uint64_t)address);
  put(line);
  fwrite(file, strlen(file) + 1, 1, dump);
}

static void load(const char* name, uint8_t* address, uint64_t index, int line) {
  if (line != 0) {
    memcpy(address, code, sizeof code);
    memcpy(address + sizeof code, rules, sizeof rules);
    begin(LINES, 16 + 16 + sizeof "loop.toy" + 16 + 2);
    put((uint64_t)address);
    put(2);
    put_line(address, 1, "loop.toy");
    put_line(address + 1, line, "\xff");

    begin(UNWINDING, 24 + sizeof rules);
    put(sizeof rules);
    put(20);
    put(sizeof rules);
    fwrite(rules, sizeof rules, 1, dump);
  }

  begin(LOAD, 40 + strlen(name) + 1 + sizeof code);
  put(getpid() * 0x100000001UL);
  put((uint64_t)address);
  put((uint64_t)address);
  put(sizeof code);
  put(index);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite(code, sizeof code, 1, dump);
}

static void move(uint8_t* from, uint8_t* to, uint64_t index) {
  memcpy(to, from, SLOT);
  begin(MOVE, 48);
  put(getpid() * 0x100000001UL);
  put((uint64_t)to);
  put((uint64_t)from);
  put((uint64_t)to);
  put(sizeof code);
  put(index);
}

// The thread's name tells the test what is running. The pauses allow for a clock that is estimated.
CALLED void run(const char* name, uint8_t* address) {
  prctl(PR_SET_NAME, name);
  usleep(20000);
  for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) {
    ((void (*)(long))address)(1000000);
  }
  usleep(100000);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  counts_cycles = strcmp(argv[1], "cycles") == 0;
  const long idle_count = atol(argv[2]);

  char name[32];
  snprintf(name, sizeof name, "jit-%d.dump", getpid());
  dump = fopen(name, "w+");
  put(0x4a695444 | 1UL << 32);
  put(40 | 62UL << 32);
  put((uint64_t)getpid() << 32);
  put(now());
  put(counts_cycles);

  const size_t size = (idle_count + 2) * SLOT;
  const int rights = PROT_READ | PROT_WRITE | PROT_EXEC;
  uint8_t* memory = mmap(NULL, size, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);

  load("first", memory, 1, 10);
  run("first", memory);
  load("second", memory, 2, 20);

  // Each change of rights is recorded as a new mapping over the code.
  mprotect(memory, size, PROT_READ | PROT_EXEC);
  run("second", memory);
  mprotect(memory, size, rights);
  move(memory, memory + SLOT, 2);
  run("moved", memory + SLOT);

  for (long i = 0; i < idle_count; i++) {
    snprintf(name, sizeof name, "idle_%ld", i);
    load(name, memory + (i + 2) * SLOT, i + 3, 0);
  }
  return fclose(dump);
}
