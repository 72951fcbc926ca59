#pragma once

#include "perfdata/header.h"
#include "record/plan.h"

namespace perflet::record {

// A thread that was asleep before the recording has left no trace of that. This makes up the
// records that Waits would have had if each such thread had left its CPU at `time`.
Buffer describe_sleepers(std::span<const perflet_sleeper> sleepers, const WaitEvents& events,
                         const perfdata::Header& incoming, u64 time);

}  // namespace perflet::record
