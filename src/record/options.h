#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "base/user.h"
#include "hooks/summary_text.h"
#include "kernel/event_syntax.h"
#include "scriptlet/compile.h"

namespace perflet::record {

// The clock of every record. JIT compilers stamp their code with it too.
constexpr clockid_t record_clock = CLOCK_MONOTONIC;

struct CallGraph {
  // `unwound` copies stacks as `dwarf` does, but stores only the chains that they lead to.
  enum class Method { none, frame_pointers, dwarf, lbr, unwound };

  // A record's size has 16 bits.
  static constexpr u32 largest_stack = 65528;

  static CallGraph unwinding() { return {Method::unwound, largest_stack}; }

  Method method = Method::none;

  // How many bytes of the user's stack each sample copies.
  u32 stack_size = 0;
};

struct Options {
  // Stands for the most that the kernel allows.
  static constexpr u64 highest_frequency = -1;

  // None means the default event.
  std::vector<kernel::EventRequest> events;
  std::optional<u64> frequency;
  std::optional<u64> period;

  // For events other than tracepoints and probes, when neither of those two is given. The longest
  // copies of stacks take 65 MB of a ring each second even at the lower rate, and an odd one keeps
  // out of step with timers.
  u64 default_frequency() const { return unwinds() ? 999 : 4000; }

  bool unwinds() const { return call_graph.method == CallGraph::Method::unwound; }

  CallGraph call_graph;
  bool caches_binaries = true;

  // The command is what is recorded, unless one of the four after it is set. It then only
  // decides for how long.
  std::vector<std::string> command;
  std::vector<pid_t> pids;
  std::vector<pid_t> tids;
  std::vector<int> cpus;
  bool all_cpus = false;

  bool inherit = true;
  std::optional<User> run_as;

  std::string output = "perf.data";
  bool names_output = false;
  std::optional<size_t> ring_pages;

  scriptlet::CompileOptions compiler;
  std::vector<std::pair<std::string, std::string>> globals;
  hooks::SummaryFormat summary_format = hooks::SummaryFormat::text;
  std::string pin_folder;
  std::string vmlinux;
  bool dry_run = false;

  // With `dry_run`: run the hooks on `test`.
  bool runs_tests = false;
};

}  // namespace perflet::record
