#include "perfdata/header.h"

#include <algorithm>
#include <array>

namespace perflet::perfdata {

size_t attribute_length(std::span<const Event> events) {
  size_t length = PERF_ATTR_SIZE_VER0;
  for (const Event& event : events) length = std::max(length, event.attribute.shortest_length());
  return length;
}

std::string_view name_of(Feature feature) {
  // clang-format off
  static constexpr std::array names{
      "", "TRACING_DATA", "BUILD_ID", "HOSTNAME", "OSRELEASE", "VERSION", "ARCH", "NRCPUS",
      "CPUDESC", "CPUID", "TOTAL_MEM", "CMDLINE", "EVENT_DESC", "CPU_TOPOLOGY", "NUMA_TOPOLOGY",
      "BRANCH_STACK", "PMU_MAPPINGS", "GROUP_DESC", "AUXTRACE", "STAT", "CACHE", "SAMPLE_TIME",
      "MEM_TOPOLOGY", "CLOCKID", "DIR_FORMAT", "BPF_PROG_INFO", "BPF_BTF", "COMPRESSED",
      "CPU_PMU_CAPS", "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS"};
  // clang-format on

  const size_t number = std::to_underlying(feature);
  return number < names.size() ? names[number] : "";
}

}  // namespace perflet::perfdata
