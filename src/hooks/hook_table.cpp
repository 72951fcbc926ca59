#include "hooks/hook_table.h"

#include <algorithm>

#include "hooks/built_in_hooks.h"
#include "hooks/native_hooks.h"
#include "hooks/ubpf_hooks.h"

namespace perflet::hooks {

void HookTable::add(const scriptlet::Scriptlet& scriptlet) {
  if (!scriptlet.has_hooks() && !needs_built_in_hooks(scriptlet)) return;

  const SharedState& state = states_.emplace_back(scriptlet);
  try {
    std::ranges::move(log_hooks(state), std::back_inserter(hooks_));
    if (auto code = scriptlet::NativeCode::in(scriptlet.original())) {
      std::ranges::move(native_hooks(std::move(*code), state), std::back_inserter(hooks_));
    }
    std::ranges::move(ubpf_hooks(scriptlet.original(), state), std::back_inserter(hooks_));
  } catch (const Error& error) {
    throw error.within(scriptlet.path());
  }
}

void HookTable::add_summaries(SummaryFormat format) {
  std::ranges::move(summary_hooks(states_, format), std::back_inserter(hooks_));
}

bool HookTable::has(Point point) const {
  return std::ranges::contains(hooks_, point, &Hook::point);
}

}  // namespace perflet::hooks
