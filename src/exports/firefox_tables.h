#pragma once

#include <span>

#include "base/text_buffer.h"
#include "exports/firefox_frames.h"

namespace perflet::exports {

// Appends the members of a thread's object that hold its samples and all that they refer to.
// `samples` are of one event and in order of time, which is counted from `start_time`.
void append_firefox_tables(const stacks::Profile& profile, const FirefoxFrames& frames,
                           std::span<const stacks::Profile::Sample* const> samples, u64 start_time,
                           TextBuffer& out);

}  // namespace perflet::exports
