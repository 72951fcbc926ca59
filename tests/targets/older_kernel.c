// A library to preload, which refuses what Linux 5.15 does, and close_range as older kernels do.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum { MOST_ARGUMENTS = 6 };

// The program and the map with which perflet asks whether programs may allocate.
static const char question[] = "perflet_alloc";

static bool refuses_bpf(long command, const union bpf_attr* request) {
  if (command == BPF_MAP_CREATE && request->map_type == BPF_MAP_TYPE_HASH &&
      (request->map_flags & BPF_F_NO_PREALLOC) && strcmp(request->map_name, question) != 0) {
    fprintf(stderr, "warning: the kernel is tainted by %s\n", request->map_name);
  }
  return command == BPF_PROG_LOAD && strcmp(request->prog_name, question) == 0;
}

static bool refuses_event(const struct perf_event_attr* attribute) {
  return attribute->read_format & PERF_FORMAT_LOST;
}

long syscall(long number, ...) {
  void* words[MOST_ARGUMENTS];
  va_list arguments;
  va_start(arguments, number);
  for (int i = 0; i < MOST_ARGUMENTS; i++) words[i] = va_arg(arguments, void*);
  va_end(arguments);

  if ((number == SYS_bpf && refuses_bpf((int)(long)words[0], words[1])) ||
      (number == SYS_perf_event_open && refuses_event(words[0]))) {
    errno = EINVAL;
    return -1;
  }
  long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int close_range(unsigned first, unsigned last, int flags) {
  errno = ENOSYS;
  return -1;
}
