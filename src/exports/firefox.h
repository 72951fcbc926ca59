#pragma once

#include <functional>
#include <string_view>

#include "profiles/recording.h"

namespace perflet::exports {

// Gives `write` the JSON of the Firefox Profiler's processed format, a piece at a time.
void write_firefox(const profiles::Recording& recording, size_t jobs,
                   const std::function<void(std::string_view)>& write);

}  // namespace perflet::exports
