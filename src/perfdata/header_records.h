#pragma once

#include "perfdata/event_index.h"

namespace perflet::perfdata {

// Whether the record stands for part of the header in the pipe layout.
bool is_header_record(const Record& record);

// Adds what `entry` says about the recording as a whole, if anything, to `header` and `index`.
// Returns 0 if it said nothing, and otherwise what that cost, in bytes kept or decoded again.
u64 absorb(const Entry& entry, Header& header, EventIndex& index);

}  // namespace perflet::perfdata
