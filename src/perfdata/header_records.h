#pragma once

#include "perfdata/event_index.h"

namespace perflet::perfdata {

// Whether the record stands for part of the header in the pipe layout.
bool is_header_record(const Record& record);

// Adds what `entry` says about the recording as a whole, if anything, to `header` and `index`.
// Returns whether it said anything.
bool absorb(const Entry& entry, Header& header, EventIndex& index);

}  // namespace perflet::perfdata
