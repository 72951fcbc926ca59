#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"
#include "kernel/map_term.h"

namespace perflet::kernel {

// One event of `-e`, as written:
//
//   item  := event | [ word ] "{" event { "," event } "}" [ ":" modifiers ]
//   event := name [ "/" term { "," term } "/" [ modifiers ] | ":" modifiers ] | probe
//   name  := word | subsystem ":" word | path
struct EventRequest {
  // `named` is any event of a PMU: generic, raw or from sysfs.
  enum class Kind { named, tracepoint, scriptlet, probe };
  enum class Stacks { none, frame_pointers, dwarf, lbr };

  // The value is empty if there is no `=`.
  struct Term {
    std::string key;
    std::string value;
  };

  Kind kind = Kind::named;
  std::string name;

  // The item as typed, less the name. perf shows events by their full spelling.
  std::string suffix;

  // Modifiers. With none of the first three, every mode is recorded.
  bool user = false;
  bool kernel = false;
  bool hypervisor = false;
  int precision = 0;
  bool best_precision = false;
  bool guest = false;
  bool host = false;
  bool skips_idle = false;
  bool pinned = false;
  bool exclusive = false;
  bool reads_counters = false;

  // Terms.
  std::optional<std::string> label;
  std::optional<u64> period;
  std::optional<u64> frequency;
  std::optional<bool> inherit;
  std::optional<Stacks> stacks;
  std::optional<u64> stack_size;
  std::optional<u64> max_stack;
  std::vector<MapTerm> map_terms;

  // Those that only a PMU can make sense of.
  std::vector<Term> pmu_terms;

  // A group's leader has the name, which may be empty, and its members follow it.
  std::optional<std::string> group_name;
  bool is_member = false;

  // From `-G`.
  std::string cgroup;

  // The `--filter` that followed.
  std::string filter;

  // Whether it was given with `--switch-output-event`.
  bool switches_output = false;

  // Whether its samples come from a program of perflet's.
  bool runs_bpf() const { return kind == Kind::scriptlet || kind == Kind::probe; }

  bool names_a_mode() const { return user || kernel || hypervisor; }
  bool has_modifiers() const;

  std::string full_name() const { return label.value_or(name + suffix); }
};

// Whether `text`, less any term `scope`, has the form of a probe and not of a tracepoint.
bool is_probe(std::string_view text);

inline constexpr std::array<std::string_view, 9> libbpf_probe_kinds{
    "kprobe",    "kretprobe", "ksyscall",    "kretsyscall", "uprobe",
    "uretprobe", "uprobe.s",  "uretprobe.s", "usdt"};

// As "kprobe/f" and "uprobe/FILE:f" are.
bool is_libbpf_probe(std::string_view text);

// Paths can hold any character of the syntax, so `is_file` settles where one ends.
std::vector<EventRequest> parse_events(std::string_view text,
                                       const std::function<bool(const std::string&)>& is_file);

}  // namespace perflet::kernel
