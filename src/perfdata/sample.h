#pragma once

#include <linux/perf_event.h>

#include "base/byte_order.h"

namespace perflet::perfdata {

// A view of 64-bit words in a record, which may be unaligned and in the other byte order.
class Words {
 public:
  Words() = default;
  Words(Bytes bytes, ByteOrder order) : bytes_(bytes), order_(order) {}

  size_t size() const { return bytes_.size() / sizeof(u64); }
  bool empty() const { return bytes_.empty(); }
  u64 operator[](size_t index) const { return load<u64>(&bytes_[index * sizeof(u64)], order_); }
  Bytes bytes() const { return bytes_; }

  Words part(size_t start, size_t count) const {
    return {bytes_.subspan(start * sizeof(u64), count * sizeof(u64)), order_};
  }

 private:
  Bytes bytes_;
  ByteOrder order_ = ByteOrder::native;
};

// Calls `visit` with a CPU mode and the Words of its frames, for each mode in turn. The innermost
// come first.
void for_each_stretch(const Words& callchain, auto&& visit) {
  u16 cpu_mode = PERF_RECORD_MISC_USER;
  for (size_t start = 0, end = 0; start < callchain.size(); start = ++end) {
    while (end < callchain.size() && callchain[end] < PERF_CONTEXT_MAX) ++end;
    if (end != start) visit(cpu_mode, callchain.part(start, end - start));
    if (end == callchain.size()) return;

    cpu_mode = callchain[end] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
               : callchain[end] == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                     : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
  }
}

// The same with one address at a time.
void for_each_frame(const Words& callchain, auto&& visit) {
  for_each_stretch(callchain, [&](u16 cpu_mode, const Words& addresses) {
    for (size_t i = 0; i < addresses.size(); ++i) visit(cpu_mode, addresses[i]);
  });
}

// Where and when a kernel record was made. Samples start with these, and others end with them.
struct SampleId {
  s32 pid = 0;
  s32 tid = 0;
  u64 time = 0;
  u64 id = 0;
  u64 stream_id = 0;
  s32 cpu = 0;

  bool operator==(const SampleId&) const = default;
};

// The counters that were read with a sample: its own event's, or those of its whole group.
struct Counters {
  struct Counter {
    u64 total = 0;
    u64 id = 0;
    u64 lost = 0;
  };

  Counter operator[](size_t index) const {
    const size_t first = index * stride;
    return {.total = words[first],
            .id = id_at != 0 ? words[first + id_at] : 0,
            .lost = lost_at != 0 ? words[first + lost_at] : 0};
  }
  size_t size() const { return words.size() / stride; }

  u64 time_enabled = 0;
  u64 time_running = 0;
  Words words;
  u8 stride = 1;
  u8 id_at = 0;
  u8 lost_at = 0;
};

struct Branches {
  struct Branch {
    u64 from = 0;
    u64 to = 0;
    u64 flags = 0;  // Bit-fields, which start at the top if the recording is big-endian.
  };

  Branch operator[](size_t index) const {
    return {words[3 * index], words[3 * index + 1], words[3 * index + 2]};
  }
  size_t size() const { return words.size() / 3; }

  u64 hardware_index = 0;
  Words words;
  Words counters;
};

struct Registers {
  u64 abi = 0;
  Words values;  // One for each bit of the attribute's mask, lowest first.
};

// A decoded sample, whose arrays are views of its record. A field that the event does not sample
// keeps the value given here, except that `period` is the attribute's.
struct Sample {
  // Whether its user frames come in a later record. The chain then ends with a marker and a cookie.
  bool awaits_callchain() const {
    constexpr u64 user_deferred = -640;
    return callchain.size() >= 2 && callchain[callchain.size() - 2] == user_deferred;
  }

  u16 cpu_mode = 0;
  u64 ip = 0;
  s32 pid = -1;
  s32 tid = -1;
  u64 time = 0;
  u64 address = 0;
  u64 id = 0;
  u64 stream_id = 0;
  s32 cpu = -1;
  u64 period = 0;
  Counters counters;
  Words callchain;
  Bytes raw;
  Branches branches;
  Registers user_registers;
  Bytes user_stack;  // Only the part that the kernel filled.
  u64 weight = 0;
  u64 data_source = 0;
  u64 transaction = 0;
  Registers interrupt_registers;
  u64 physical_address = 0;
  u64 cgroup = 0;
  u64 data_page_size = 0;
  u64 code_page_size = 0;
  Bytes aux;
};

}  // namespace perflet::perfdata
