#pragma once

#include "perfdata/reader.h"
#include "views/sample_printer.h"

namespace perflet::views {

// Prints every sample to standard output. `reader` gives its records by time.
void print_samples(perfdata::Reader& reader, const ScriptOptions& options);

}  // namespace perflet::views
