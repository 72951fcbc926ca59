#pragma once

#include <functional>

#include "profiles/recording.h"

namespace perflet::exports {

// A line of "thread;outermost;...;innermost weight" for each distinct stack of one event.
// `write` is given many whole lines at a time.
void write_folded(const profiles::Recording& recording,
                  const std::function<void(std::string_view)>& write);

}  // namespace perflet::exports
