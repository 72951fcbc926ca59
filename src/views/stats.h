#pragma once

#include "perfdata/reader.h"

namespace perflet::views {

// Counts the records by type and the samples by event, as `perf report --stats` does.
std::string stats_text(perfdata::Reader& reader);

}  // namespace perflet::views
