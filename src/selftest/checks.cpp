#include "selftest/checks.h"

#include <array>

#include "base/error.h"
#include "selftest/trial.h"
#include "selftest/workloads.h"

namespace perflet::selftest {
namespace {

constexpr const char* epoll_tracepoint = "syscalls:sys_enter_epoll_pwait";
constexpr int every_other_call = (epoll_calls + 1) / 2;

std::string expect(u64 samples, u64 expected, int calls = epoll_calls) {
  const std::string seen = fmt::format("{} samples for {} calls", samples, calls);
  if (samples != expected) throw Error("{}, where there should be {}", seen, expected);
  return seen;
}

std::string keeps_every_other(const char* scriptlet) {
  return expect(count_samples(scriptlet, "epoll")[0], every_other_call);
}

std::string follows_children() {
  return expect(count_samples("every_other.o", "children")[0], epoll_calls, 2 * epoll_calls);
}

std::string hides_nothing() {
  const auto counts = count_samples(fmt::format("every_other.o,{}", epoll_tracepoint), "epoll");
  expect(counts[0], every_other_call);
  return expect(counts[1], epoll_calls);
}

// The rate is only a target, and a busy machine strays far from it.
std::string samples_a_busy_loop(const char* event) {
  const u64 samples = count_samples(event, "spin")[0];
  const std::string seen = fmt::format("{} samples in {} ms", samples, spin_milliseconds);
  if (samples < spin_milliseconds / 10) throw Error("only {}", seen);
  return seen;
}

constexpr std::array checks{
    Check{"scriptlet", "a scriptlet keeps every other epoll_pwait",
          [] { return keeps_every_other("every_other.o"); }},
    Check{"legacy-maps", "so does one with a section `maps`",
          [] { return keeps_every_other("every_other_legacy.o"); }},
    Check{"children", "a scriptlet follows child processes", follows_children},
    Check{"other-tracers", "other tracers see what a scriptlet drops", hides_nothing},
    Check{"compiler", "clang compiles a scriptlet",
          [] { return keeps_every_other("every_other.c"); }},
    Check{"kernel-types", "<vmlinux.h> describes this kernel",
          [] { return expect(count_samples("kernel_types.c", "epoll")[0], epoll_calls); }},
    Check{"tracepoints", "a tracepoint gives a sample for each hit",
          [] { return expect(count_samples(epoll_tracepoint, "epoll")[0], epoll_calls); }},
    Check{"software-events", "cpu-clock samples a busy loop",
          [] { return samples_a_busy_loop("cpu-clock:u"); }},
    Check{"hardware-events", "cycles samples a busy loop",
          [] { return samples_a_busy_loop("cycles:u"); }},
};

}  // namespace

std::span<const Check> all_checks() {
  return checks;
}

}  // namespace perflet::selftest
