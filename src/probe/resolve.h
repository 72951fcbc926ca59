#pragma once

#include "probe/executable_search.h"
#include "probe/probe.h"

namespace perflet::probe {

// Where probes look for code.
struct Surroundings {
  ExecutableSearch search;
  std::string vmlinux;
};

// Needs no privilege, though the kernel's addresses may be hidden without. Warns of the functions
// that match but cannot be probed as asked, and throws if that is all of them.
Probe resolve(const Spec& spec, const Surroundings& surroundings);

}  // namespace perflet::probe
