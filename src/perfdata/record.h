#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

namespace perflet::perfdata {

// Files from newer tools have numbers beyond these.
enum class RecordType : u32 {
  mmap = 1,
  lost = 2,
  comm = 3,
  exit = 4,
  throttle = 5,
  unthrottle = 6,
  fork = 7,
  read = 8,
  sample = 9,
  mmap2 = 10,
  aux = 11,
  itrace_start = 12,
  lost_samples = 13,
  context_switch = 14,
  context_switch_cpu_wide = 15,
  namespaces = 16,
  ksymbol = 17,
  bpf_event = 18,
  cgroup = 19,
  text_poke = 20,
  aux_output_hw_id = 21,
  callchain_deferred = 22,

  // From here on they come from the recorder rather than the kernel.
  attribute = 64,
  event_type = 65,
  tracing_data = 66,
  build_id = 67,
  finished_round = 68,
  id_index = 69,
  auxtrace_info = 70,
  auxtrace = 71,
  auxtrace_error = 72,
  thread_map = 73,
  cpu_map = 74,
  stat_config = 75,
  stat = 76,
  stat_round = 77,
  event_update = 78,
  time_conv = 79,
  feature = 80,
  compressed = 81,
  finished_init = 82,
  compressed2 = 83,
  bpf_metadata = 84,
  schedstat_cpu = 85,
  schedstat_domain = 86,

  simpleperf_event_ids = 32774,
  simpleperf_tracing_data = 32777,
};

// perf's name for it, such as "MMAP2", or "" if the type is unknown.
std::string_view name_of(RecordType type);

constexpr bool is_compressed(RecordType type) {
  return type == RecordType::compressed || type == RecordType::compressed2;
}

constexpr bool is_from_kernel(RecordType type) {
  return type < RecordType::attribute;
}

// A view of one record, in a ring buffer or a recording. Its bytes stay as they were written.
class Record {
 public:
  static constexpr size_t header_size = sizeof(perf_event_header);
  static constexpr size_t largest_size = 0xffff;

  Record() = default;

  // The caller has checked that the header is there and, before using more, that `size()` is.
  explicit Record(const std::byte* start, ByteOrder order = ByteOrder::native)
      : start_(start),
        type_(RecordType{load<u32>(start + offsetof(perf_event_header, type), order)}),
        size_(load<u16>(start + offsetof(perf_event_header, size), order)),
        is_big_endian_(order == ByteOrder::big) {}

  RecordType type() const { return type_; }
  u16 size() const { return size_; }
  u16 misc() const { return load<u16>(start_ + offsetof(perf_event_header, misc), order()); }
  u16 cpu_mode() const { return misc() & PERF_RECORD_MISC_CPUMODE_MASK; }
  ByteOrder order() const { return is_big_endian_ ? ByteOrder::big : ByteOrder::little; }

  Bytes bytes() const { return {start_, size_}; }
  Cursor body() const { return Cursor(bytes().subspan(header_size), order()); }

 private:
  const std::byte* start_ = nullptr;
  RecordType type_{};
  u16 size_ = 0;
  bool is_big_endian_ = false;
};

// The record that ends a pass over all rings.
Bytes round_marker();

}  // namespace perflet::perfdata
