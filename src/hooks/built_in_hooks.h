#pragma once

#include <deque>
#include <vector>

#include "hooks/hook.h"
#include "hooks/shared_state.h"
#include "hooks/summary_text.h"

// The hooks that print for scriptlets which have none of their own. They refer to the states.
namespace perflet::hooks {

// Whether it has a summary, a timer or a log.
bool needs_built_in_hooks(const scriptlet::Scriptlet& scriptlet);

// For perflet_printf. None, if the scriptlet does not use that.
std::vector<Hook> log_hooks(const SharedState& state);

// For summaries, and for what those, timers and the log have had no room for.
std::vector<Hook> summary_hooks(const std::deque<SharedState>& states, SummaryFormat format);

}  // namespace perflet::hooks
