#pragma once

#include <deque>
#include <vector>

#include "hooks/hook.h"
#include "hooks/shared_state.h"
#include "hooks/summary_text.h"

namespace perflet::hooks {

// The hooks of all scriptlets, of both kinds, in the order in which they run.
class HookTable {
 public:
  // Throws if one has an unknown name. They can be run only if the scriptlet is loaded.
  void add(const scriptlet::Scriptlet& scriptlet);

  // After the last scriptlet.
  void add_summaries(SummaryFormat format);

  std::span<const Hook> all() const { return hooks_; }
  bool has(Point point) const;

 private:
  std::deque<SharedState> states_;
  std::vector<Hook> hooks_;
};

}  // namespace perflet::hooks
