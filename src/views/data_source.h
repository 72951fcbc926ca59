#pragma once

#include <string>

#include "base/integers.h"

namespace perflet::views {

// Where a memory access was served, in perf's words: "|OP LOAD|LVL L1 hit|SNP None|…".
std::string describe_data_source(u64 data_source);

}  // namespace perflet::views
