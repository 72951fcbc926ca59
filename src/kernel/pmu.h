#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::kernel {

// Where one of a PMU's terms goes in an event's attribute.
struct PmuField {
  // Parses a file of the folder `format`, such as "config1:0-7,32-35".
  static std::optional<PmuField> parse(std::string_view text);

  u64 largest_value() const;

  // `value`, spread over the bits of `mask` from the lowest up.
  u64 place(u64 value) const;

  size_t word = 0;  // 0 for `config`, 1 for `config1`, and so on.
  u64 mask = ~u64{0};
};

// A source of events, as sysfs describes it.
struct Pmu {
  // Sorted by name. As for perf, SYSFS_PATH names a folder to read in place of /sys.
  static std::vector<Pmu> all();

  // The names in its folders `events` and `format`.
  std::vector<std::string> events() const;
  std::vector<std::string> fields() const;

  // The content of one of its files, such as "events/tsc", or "".
  std::string read(std::string_view file) const;

  std::string name;
  std::string folder;
  u32 type = 0;

  // Where its events can be opened, unless that is on every CPU.
  std::optional<std::vector<int>> cpus;

  // It serves one of several kinds of core, as cpu_core and cpu_atom do.
  bool is_hybrid = false;
};

}  // namespace perflet::kernel
