#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "kernel/tracefs.h"
#include "probe/probe.h"
#include "scriptlet/runtime_layout.h"

namespace perflet::scriptlet {

// The raw data of a probe's samples. The kernel has no such event, so perflet writes its format.
class ProbeRecord {
 public:
  // After the fields that all tracepoints have.
  static constexpr u32 address_offset = 8;
  static constexpr u32 return_address_offset = 16;
  static constexpr u32 unread_offset = 24;  // One bit for each slot.

  struct Slot {
    bool is_text() const { return field.kind == probe::Field::Kind::text; }

    probe::Field field;
    u32 index = 0;
    u32 offset = 0;

    // Where the fetcher puts it. Texts have room after the fields, and are moved up when sent.
    u32 value_offset = 0;
  };

  // Throws if the fields do not fit.
  explicit ProbeRecord(const probe::Probe& probe);

  bool is_in_kernel() const { return is_in_kernel_; }

  // A filter is passed the perflet_hit in place of the registers.
  bool is_for_filter() const { return is_for_filter_; }

  std::span<const Slot> slots() const { return slots_; }

  // Null if there is none of that name.
  const Slot* find(std::string_view name) const;

  // Null unless the probe is on whole calls.
  const Slot* duration() const {
    return moment_ == probe::Moment::whole_call ? find("duration") : nullptr;
  }

  // With all the room for texts.
  u32 size() const { return size_; }

  kernel::Tracepoint tracepoint(const std::string& name, u32 id) const;
  perflet_site site(u64 period) const;

  // Makes a record that has been sent into what the format describes.
  void finish(std::byte* record) const;

 private:
  bool is_at_return() const { return moment_ != probe::Moment::arrival; }
  std::string print_format() const;

  bool is_in_kernel_;
  bool is_for_filter_;
  probe::Moment moment_;
  std::vector<Slot> slots_;
  u32 fixed_size_ = unread_offset + sizeof(u64);
  u32 size_ = 0;
};

// None, if `record` is null.
inline std::span<const ProbeRecord::Slot> slots_of(const ProbeRecord* record) {
  return record != nullptr ? record->slots() : std::span<const ProbeRecord::Slot>();
}

// From an offset in the record to one in a perflet_hit.
constexpr s16 in_hit(u32 offset) {
  return static_cast<s16>(offsetof(perflet_hit, record) + offset);
}

}  // namespace perflet::scriptlet
