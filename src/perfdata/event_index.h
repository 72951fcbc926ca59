#pragma once

#include <unordered_map>

#include "perfdata/entry.h"
#include "perfdata/header.h"
#include "perfdata/sample_layout.h"

namespace perflet::perfdata {

// Tells which event a record belongs to, and so how to decode it.
class EventIndex {
 public:
  // Takes in the events that `header` has gained since the last call, and its groups.
  void update(const Header& header);

  void add_id(u64 id, u32 event);

  // Entry::no_event if no event has that id.
  u32 event_of(u64 id) const {
    const Slot& slot = slots_[id % slot_count];
    return slot.id == id ? slot.event : search(id);
  }

  const SampleLayout& layout(u32 event) const { return layouts_[event]; }

  // Sets the event and the time of a kernel record.
  void identify(Entry& entry) const {
    if (entry.record.type() != RecordType::sample || layouts_.empty()) [[unlikely]] {
      identify_side_band(entry);
      return;
    }
    // The events of a recording all keep their ids in the same place.
    entry.event = layouts_.size() == 1 ? 0 : event_of(layouts_[0].id(entry.record));
    if (entry.event != Entry::no_event) entry.time = layouts_[entry.event].time(entry.record);
  }

 private:
  static constexpr size_t slot_count = 4096;

  // Id 0 marks what the recorder made up, which is laid out as the first event's.
  struct Slot {
    u64 id = 0;
    u32 event = 0;
  };

  u32 search(u64 id) const;
  void identify_side_band(Entry& entry) const;

  std::vector<SampleLayout> layouts_;
  std::unordered_map<u64, u32> events_by_id_;

  // The kernel hands out ids in sequence, so few of them share a slot and need the map.
  std::vector<Slot> slots_ = std::vector<Slot>(slot_count);
};

}  // namespace perflet::perfdata
