#pragma once

#include "perfdata/input.h"

namespace perflet::views {

// What perf's `--header` prints. Topologies are long, and are only named unless `in_full`.
std::string header_text(const perfdata::Container& container, const perfdata::Header& header,
                        bool in_full);

}  // namespace perflet::views
