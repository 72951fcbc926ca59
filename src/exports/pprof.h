#pragma once

#include <string>

#include "profiles/recording.h"

namespace perflet::exports {

// The message perftools.profiles.Profile, not yet compressed.
std::string pprof_profile(const profiles::Recording& recording);

}  // namespace perflet::exports
