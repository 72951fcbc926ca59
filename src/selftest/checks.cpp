#include "selftest/checks.h"

#include <array>

#include "base/error.h"
#include "selftest/pins.h"
#include "selftest/trial.h"
#include "selftest/workloads.h"

namespace perflet::selftest {
namespace {

constexpr const char* epoll_tracepoint = "syscalls:sys_enter_epoll_pwait";
constexpr int every_other_call = (epoll_calls + 1) / 2;

std::string expect(u64 samples, u64 expected, int calls = epoll_calls) {
  const std::string seen = formatted("{} samples for {} calls", samples, calls);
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
  const auto counts = count_samples(formatted("every_other.o,{}", epoll_tracepoint), "epoll");
  expect(counts[0], every_other_call);
  return expect(counts[1], epoll_calls);
}

std::string pins_outlast_the_recording() {
  const Pins pins;
  const u64 samples = count_samples("every_other.o", "epoll", {pins.folder()})[0];
  pins.open("every_other");
  if (pins.first_in("flip") != epoll_calls % 2) throw Error("the pinned map has lost its value");
  return expect(samples, every_other_call);
}

std::string hooks_add_up(const char* scriptlet, std::vector<std::string> flags = {},
                         bool crashes = false) {
  constexpr int expected = 1000 + epoll_calls;

  const Pins pins;
  expect(count_samples(scriptlet, "epoll", {pins.folder(), std::move(flags), crashes})[0],
         epoll_calls);
  const auto sum = pins.first_in("result");
  if (sum != expected) throw Error("the end hook read {}, where there should be {}", sum, expected);
  return formatted("the end hook read {}", sum);
}

std::string reads_a_programs_argument() {
  return expect(count_samples("every_third.o", "calls")[0], target_calls / 3, target_calls);
}

std::string reads_the_kernels_arguments() {
  constexpr int every_fourth_offset = (seek_offsets + 3) / 4;
  return expect(count_samples("chosen_seeks.o", "seeks")[0], every_fourth_offset, 2 * seek_offsets);
}

// The rate is only a target, and a busy machine strays far from it.
std::string samples_a_busy_loop(const char* event) {
  const u64 samples = count_samples(event, "spin")[0];
  const std::string seen = formatted("{} samples in {} ms", samples, spin_milliseconds);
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
    Check{"pinning", "a scriptlet's map and program stay in bpffs", pins_outlast_the_recording},
    Check{"user-probe", "a probe reads the argument of a program's function",
          reads_a_programs_argument},
    Check{"kernel-probe", "a probe keeps every other do_epoll_wait",
          [] { return keeps_every_other("every_other_kprobe.o"); }},
    Check{"kernel-arguments", "a probe reads null_lseek's arguments by BTF",
          reads_the_kernels_arguments},
    Check{"compiler", "clang compiles a scriptlet",
          [] { return keeps_every_other("every_other.c"); }},
    Check{"kernel-types", "<vmlinux.h> describes this kernel",
          [] { return expect(count_samples("kernel_types.c", "epoll")[0], epoll_calls); }},
    Check{"ubpf-object", "uBPF hooks from plain clang share a map",
          [] { return hooks_add_up("sum.o"); }},
    Check{"ubpf-source", "so do uBPF hooks from source", [] { return hooks_add_up("sum.c"); }},
    Check{"native-hooks", "so do native hooks", [] { return hooks_add_up("sum.c", {"-DNATIVE"}); }},
    Check{"crashing-hook", "a hook that crashes on purpose harms nothing else",
          [] { return hooks_add_up("sum.c", {"-DNATIVE", "-DCRASHING"}, true); }},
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
