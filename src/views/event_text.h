#pragma once

#include "perfdata/header.h"

namespace perflet::views {

// A line for each of the header's event descriptions, with every field of its attribute that is
// set. Types and tracepoints are named as on the recorded machine.
std::string event_descriptions_text(const perfdata::Header& header);

}  // namespace perflet::views
