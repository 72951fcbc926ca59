// Makes system calls whose string arguments are hard to copy. All of them fail.
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { page = 4096 };

static void try_open(const char* path) {
  syscall(SYS_openat, AT_FDCWD, path, O_RDONLY, 0);
}

int main(void) {
  const int fixed = MAP_PRIVATE | MAP_FIXED_NOREPLACE;
  char* text = mmap((void*)0x10000000, page, PROT_READ | PROT_WRITE, fixed | MAP_ANONYMOUS, -1, 0);
  for (int length = 60; length < 68; ++length) try_open(memset(text, 'x', length));
  try_open(memcpy(text, "/no\tsuch\xc3\xa9\x85", 12));
  try_open(memcpy(text + page - 6, "/edge", 6));
  try_open(nullptr);
  syscall(SYS_renameat2, AT_FDCWD, nullptr, AT_FDCWD, text, 0);
  syscall(SYS_renameat2, AT_FDCWD, text, AT_FDCWD, text + page - 6, 0);

  // In a page that this process has never touched.
  const int file = (int)syscall(SYS_memfd_create, text, 0);
  if (write(file, "/not/paged/in", 14) != 14) return 1;
  try_open(mmap((void*)0x20000000, page, PROT_READ, fixed, file, 0));
  return 0;
}
