#pragma once

#include <string>

#include "base/workers.h"
#include "profiles/recording.h"

namespace perflet::exports {

// The JSON of the Firefox Profiler's processed format.
std::string firefox_profile(const profiles::Recording& recording, Workers& workers);

}  // namespace perflet::exports
