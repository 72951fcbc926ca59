#pragma once

#include <linux/perf_event.h>

#include "base/byte_writer.h"

namespace perflet::perfdata {

// Of the word of bit-fields, which has no name.
constexpr size_t flags_offset = offsetof(perf_event_attr, read_format) + sizeof(u64);

// An event's perf_event_attr, which grows with the kernel. A shorter one is extended with zeros,
// and a longer one keeps its tail. All of it is in this machine's byte order.
struct Attribute : perf_event_attr {
  Attribute() : perf_event_attr{} {}
  Attribute(const perf_event_attr& known) : perf_event_attr(known) {}

  // `bytes` is the whole attribute, however long.
  static Attribute decode(Bytes bytes, ByteOrder order);

  // Writes `length` bytes, which is at least `shortest_length()`, and declares that size.
  void encode(ByteWriter& out, size_t length) const;

  // The first of the kernel's sizes that holds every set field. perf refuses files whose
  // attributes are longer than its own, even if the rest is zero.
  size_t shortest_length() const;

  bool samples(u64 fields) const { return (sample_type & fields) != 0; }

  // The fields that are newer than the headers that perflet was built with.
  Buffer tail;
};

// Whether the event's periods are nanoseconds.
inline bool is_clock(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_SOFTWARE && (attribute.config == PERF_COUNT_SW_CPU_CLOCK ||
                                                  attribute.config == PERF_COUNT_SW_TASK_CLOCK);
}

inline bool is_bpf_output(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_SOFTWARE && attribute.config == PERF_COUNT_SW_BPF_OUTPUT;
}

}  // namespace perflet::perfdata
