#pragma once

#include "perfdata/reader.h"
#include "report/options.h"

namespace perflet::report {

// Says where the samples of each event fell, as `perf report --stdio` does. `reader` gives its
// records by time. `write` takes the text a piece at a time, and only once all of it has been read.
void print_report(perfdata::Reader& reader, Options options,
                  const std::function<void(std::string_view)>& write);

}  // namespace perflet::report
