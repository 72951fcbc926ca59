#include "selftest/workloads.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"

extern "C" void perflet_test_target(long /*number*/) {}

namespace perflet::selftest {
namespace {

void call_epoll() {
  epoll_event event{};
  for (int call = 1; call <= epoll_calls; ++call) epoll_pwait(-call, &event, 1, 0, nullptr);
}

void call_epoll_in_child() {
  if (fork() == 0) {
    call_epoll();
    _exit(0);
  }
  wait(nullptr);
}

void seek_null_device() {
  const Fd read_only(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Fd writable(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!read_only || !writable) throw Error::system("cannot open /dev/null");

  for (int offset = 0; offset < seek_offsets; ++offset) {
    const int whence = offset % 4 < 2 ? SEEK_SET : SEEK_CUR;
    lseek(read_only.get(), offset, whence);
    lseek(writable.get(), offset, whence);
  }
}

void call_target() {
  // A call through this is neither inlined nor left out.
  void (*const volatile target)(long) = perflet_test_target;
  for (long number = 1; number <= target_calls; ++number) target(number);
}

void spin() {
  const u64 end = now(CLOCK_THREAD_CPUTIME_ID) + spin_milliseconds * nanoseconds_per_millisecond;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
    // Reading the clock is a system call, and the time must be spent in user space.
    for (int step = 0; step < 100'000; ++step) asm volatile("");
  }
}

}  // namespace

void run_workload(std::string_view name) {
  if (name == "epoll") {
    call_epoll();
  } else if (name == "children") {
    call_epoll_in_child();
    call_epoll_in_child();
  } else if (name == "seeks") {
    seek_null_device();
  } else if (name == "calls") {
    call_target();
  } else if (name == "spin") {
    spin();
  } else {
    throw Error::usage("there is no workload `{}`", name);
  }
}

std::vector<std::string> workload_command(const std::string& name) {
  return {"/proc/self/exe", "test", "--workload", name};
}

}  // namespace perflet::selftest
