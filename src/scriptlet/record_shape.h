#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "kernel/tracefs.h"
#include "scriptlet/probe_record.h"
#include "scriptlet/runtime_layout.h"

namespace perflet::scriptlet {

// A sample that a scriptlet has kept does not come from its tracepoint, but from perflet's own
// program. This says what that program must copy, and turns the copy into what the tracepoint
// would have given.
class RecordShape {
 public:
  // `period` is as for -c: one in so many kept events becomes a sample.
  RecordShape(const kernel::Tracepoint& tracepoint, u64 period);
  RecordShape(const ProbeRecord& probe, const kernel::Tracepoint& tracepoint, u64 period);

  const perflet_site& site() const { return site_; }

  // The address in user space that the sample is to have instead of its own. For a system call,
  // that is the caller's, as the kernel gives it. For a program's probe it is the function's,
  // though a return may be caught elsewhere.
  std::optional<u64> user_address(const perflet_kept& kept, const std::byte* record) const;

  // Of the call that a restored record stands for.
  std::optional<u64> duration_of(const std::byte* record) const;

  // `copy` is what follows a perflet_kept. Writes the record to `out`, which may overlap `copy`
  // from below, and returns its size, which is never greater.
  size_t restore(Bytes copy, size_t record_size, std::byte* out) const;

  // The period of the sample that holds this restored record.
  u64 period_of(const std::byte* record) const {
    return weight_offset_ ? load<u64>(record + *weight_offset_) : site_.period;
  }

 private:
  struct UserArgument {
    u32 field_offset = 0;
    bool is_text = true;
  };

  void add_user_argument(const perfdata::TracepointFormat& format,
                         const perfdata::TracepointField& field);

  perflet_site site_{};
  u16 type_;
  bool is_system_call_ = false;
  const ProbeRecord* probe_ = nullptr;
  const ProbeRecord::Slot* duration_ = nullptr;
  std::vector<UserArgument> user_arguments_;
  std::optional<u32> weight_offset_;
};

}  // namespace perflet::scriptlet
