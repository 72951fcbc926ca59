#pragma once

#include "record/open_events.h"
#include "record/shallow_twins.h"

namespace perflet::record {

// A ring tells of a loss only when it next has room, and not whose it was. These counts are exact.
class Losses {
 public:
  Losses(const Plan& plan, const OpenEvents& events, scriptlet::Installation& scriptlets,
         const ShallowTwins& twins)
      : plan_(plan),
        events_(events),
        scriptlets_(scriptlets),
        twins_(twins),
        taken_(plan.events().size()) {}

  // For each event, the samples that have been lost since the last call.
  std::vector<u64> take_new();

  // Of the samples whose stacks found no room, those that were kept without them.
  u64 kept_shallow() const;

 private:
  u64 lost(size_t event) const;

  const Plan& plan_;
  const OpenEvents& events_;
  scriptlet::Installation& scriptlets_;
  const ShallowTwins& twins_;
  std::vector<u64> taken_;
};

}  // namespace perflet::record
