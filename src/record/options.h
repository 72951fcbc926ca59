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

struct CallGraph {
  // `unwound` copies stacks as `dwarf` does, but stores only the chains that they lead to.
  enum class Method { none, frame_pointers, dwarf, lbr, unwound };

  // A record's size has 16 bits.
  static constexpr u32 largest_stack = 65528;

  static constexpr u32 usual_stack = 8192;

  // Throws if a sample cannot hold that many bytes of stack, or frames.
  static u32 checked_stack_size(u64 bytes);
  static u16 checked_depth(u64 frames);

  static CallGraph unwinding() { return {Method::unwound, largest_stack}; }

  Method method = Method::none;

  // How many bytes of the user's stack each sample copies.
  u32 stack_size = 0;

  // How many frames the kernel walks, if not as many as it can.
  u16 depth = 0;
};

enum class Side { both, user, kernel };

// When one file ends and the next begins. An event can do that too.
struct Switching {
  bool is_wanted = false;
  bool on_signal = false;
  std::optional<u64> size;
  std::optional<u64> interval_ns;
  std::optional<size_t> most_files;
};

struct Options {
  // Stands for the most that the kernel allows.
  static constexpr u64 highest_frequency = -1;

  // None means the default event.
  std::vector<kernel::EventRequest> events;
  bool needs_default_event = false;  // Beside them.
  std::optional<u64> frequency;
  std::optional<u64> period;
  bool is_frequency_strict = false;

  // For the events that name no mode and no cgroup themselves.
  Side sampled_side = Side::both;
  std::string cgroup;

  // The PERF_SAMPLE_ bits that were asked for. Events may need more.
  u64 sample_fields = 0;
  bool samples(u64 field) const { return (sample_fields & field) != 0; }

  bool tracks_switches = false;
  bool tracks_namespaces = false;

  // For events other than tracepoints and probes, when neither of those two is given. The longest
  // copies of stacks take 65 MB of a ring each second even at the lower rate, and an odd one keeps
  // out of step with timers.
  u64 default_frequency() const { return unwinds() ? 999 : 4000; }

  bool unwinds() const { return call_graph.method == CallGraph::Method::unwound; }

  // Whether a file can start in the middle of the recording.
  bool writes_series() const { return overwrites || switching.is_wanted; }

  CallGraph call_graph;
  Side stack_side = Side::both;
  bool records_waits = false;
  bool runtime_frames = false;

  // JIT compilers stamp their code with this one too.
  clockid_t clock = CLOCK_MONOTONIC;

  // If it starts with its events off: the milliseconds at which they go on, off, on and so forth.
  std::optional<std::vector<u64>> delays;
  std::string control;

  // The command is what is recorded, unless one of the five after it is set. It then only
  // decides for how long.
  std::vector<std::string> command;
  std::vector<pid_t> pids;
  std::vector<pid_t> tids;
  std::optional<uid_t> uid;
  std::vector<int> cpus;
  bool all_cpus = false;

  bool inherit = true;
  std::optional<User> run_as;

  std::string output = "perf.data";
  bool names_output = false;
  std::optional<size_t> ring_pages;
  std::optional<int> compression_level;
  std::optional<u64> largest_size;
  bool overwrites = false;
  Switching switching;
  bool stores_build_ids = true;
  bool caches_binaries = true;
  bool copies_kernel = false;
  bool shows_status = false;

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
