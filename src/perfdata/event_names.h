#pragma once

#include "perfdata/header.h"

namespace perflet::perfdata {

// What perf calls an event that the recording does not name, such as "cycles:u".
std::string generic_name(const perf_event_attr& attribute);

// Names the events from the header's event descriptions, or else its tracing data.
void name_events(Header& header);

// "system:name" for each tracepoint id that the header's tracing data describes.
std::map<u64, std::string> tracepoint_names(const Header& header);

}  // namespace perflet::perfdata
