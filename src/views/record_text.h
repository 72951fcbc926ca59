#pragma once

#include <string>

#include "perfdata/record.h"
#include "views/code_name.h"

namespace perflet::views {

// A record other than a sample, as `perf script --show-*-events` prints it. Ends in a newline.
std::string record_text(const perfdata::Record& record, const CodeNamer& namer);

}  // namespace perflet::views
