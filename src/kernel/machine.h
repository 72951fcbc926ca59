#pragma once

#include "perfdata/header.h"

namespace perflet::kernel {

// The feature sections that describe this machine: its name, kernel, processors, caches, memory
// and PMUs.
perfdata::Header describe_machine();

}  // namespace perflet::kernel
