#pragma once

#include <span>
#include <string>
#include <vector>

#include "perfdata/reader.h"
#include "perfdata/record_buffer.h"
#include "stacks/selection.h"

namespace perflet::inject {

// The events that `--event` leaves in a recording.
class EventSubset {
 public:
  EventSubset(const stacks::Selection& selection, const perfdata::Reader& reader);

  // Takes in the events that the reader's header has gained.
  void update();

  bool keeps(u32 event) const {
    return event < kept_.size() ? kept_[event] != 0 : selection_.events.empty();
  }

  // Removes the others from `header`, and from its sections.
  void apply_to(perfdata::Header& header) const;

  // For a record other than a sample. It may be about an event that is gone, and then nothing
  // remains of it; or it may only have come through one, and then it becomes the first event's.
  // The result is valid until the next call.
  Bytes relabel(const perfdata::Entry& entry);

 private:
  bool keeps_id(u64 id) const { return keeps(reader_.events().event_of(id)); }
  bool is_about_a_dropped_event(const perfdata::Entry& entry) const;
  void keep_groups_that_are_read_together();
  Bytes without_dropped_ids(const perfdata::Record& index);

  const perfdata::Reader& reader_;
  const stacks::Selection& selection_;
  std::vector<u8> kept_;
  std::optional<perfdata::RecordBuffer> relabelled_;
  u64 first_id_ = 0;
  ByteWriter index_;
};

}  // namespace perflet::inject
