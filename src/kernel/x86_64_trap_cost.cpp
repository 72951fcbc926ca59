#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/clock.h"
#include "kernel/trap_cost.h"

namespace perflet::kernel {
namespace {

constexpr long trap_flag = 0x100;

// What the kernel and BPF do after each trap, as measured on a machine of 2.4 GHz.
constexpr double after_breakpoint = 1000;
constexpr double after_step = 500;

void stop_stepping(int /*signal*/, siginfo_t* /*info*/, void* context) {
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
}

double median_time(const auto& action) {
  std::array<u64, 15> times{};
  for (u64& time : times) {
    const u64 start = now(CLOCK_MONOTONIC);
    action();
    time = now(CLOCK_MONOTONIC) - start;
  }
  std::ranges::sort(times);
  return static_cast<double>(times[times.size() / 2]);
}

// Below the 128 bytes that the compiler may be using.
void step_once() {
  asm volatile(
      "add $-128, %%rsp; pushf; orq %0, (%%rsp); popf; nop; sub $-128, %%rsp" ::"i"(trap_flag)
      : "cc", "memory");
}

}  // namespace

// A trap reaches a process only as a signal, which a probe does not pay for.
TrapCost TrapCost::measure() {
  struct sigaction handler{};
  struct sigaction before{};
  handler.sa_sigaction = stop_stepping;
  handler.sa_flags = SA_SIGINFO;
  sigset_t only_trap;
  sigset_t mask;
  sigemptyset(&only_trap);
  sigaddset(&only_trap, SIGTRAP);
  sigaction(SIGTRAP, &handler, &before);
  pthread_sigmask(SIG_UNBLOCK, &only_trap, &mask);

  const pid_t self = gettid();
  const double entering = median_time([] { syscall(SYS_getppid); });
  const double signalling = median_time([&] { syscall(SYS_tkill, self, SIGTRAP); }) - entering;
  const double breakpoint = median_time([] { asm volatile("int3" ::: "memory"); });
  const double step = median_time(step_once);

  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  sigaction(SIGTRAP, &before, nullptr);
  return {std::max(breakpoint - signalling, entering) + after_breakpoint,
          std::max(step - signalling, entering) + after_step};
}

}  // namespace perflet::kernel
