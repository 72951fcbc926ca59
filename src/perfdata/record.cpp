#include "perfdata/record.h"

#include <array>
#include <utility>

namespace perflet::perfdata {

std::string_view name_of(RecordType type) {
  // clang-format off
  static constexpr std::array from_kernel{
      "", "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
      "MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE", "NAMESPACES",
      "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED"};
  static constexpr std::array from_recorder{
      "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND", "ID_INDEX",
      "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP", "STAT_CONFIG", "STAT",
      "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE", "COMPRESSED", "FINISHED_INIT",
      "COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN"};
  // clang-format on

  const u32 number = std::to_underlying(type);
  if (number < from_kernel.size()) return from_kernel[number];

  const u32 index = number - std::to_underlying(RecordType::attribute);
  return index < from_recorder.size() ? from_recorder[index] : "";
}

Bytes round_marker() {
  static constexpr perf_event_header marker{.type = static_cast<u32>(RecordType::finished_round),
                                            .size = sizeof(perf_event_header)};
  return std::as_bytes(std::span(&marker, 1));
}

}  // namespace perflet::perfdata
