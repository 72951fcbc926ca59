#include "kernel/cpus.h"

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

std::vector<int> read_cpu_list(const std::string& path) {
  auto cpus = parse_cpu_list(read_file(path));
  if (!cpus) throw Error("cannot understand the list of CPUs in {}", path);
  return std::move(*cpus);
}

}  // namespace

std::optional<std::vector<int>> parse_cpu_list(std::string_view text) {
  std::set<int> cpus;
  for (const std::string_view range : split(text, ", \n")) {
    const auto [from, to] = cut(range, "-");
    const auto first = parse_integer<int>(from);
    const auto last = range.contains('-') ? parse_integer<int>(to) : first;
    if (!first || !last || *first > *last || *last >= max_cpus) return std::nullopt;
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  if (cpus.empty()) return std::nullopt;
  return std::vector(std::from_range, cpus);
}

std::vector<int> online_cpus() {
  return read_cpu_list("/sys/devices/system/cpu/online");
}

int possible_cpus() {
  return read_cpu_list("/sys/devices/system/cpu/possible").back() + 1;
}

}  // namespace perflet::kernel
