#pragma once

#include <future>

#include "record/open_events.h"

namespace perflet::record {

// The header of a recording, as far as it is known at the start.
class Description {
 public:
  // Looks at the machine on another thread, so it is best made before the events are opened.
  explicit Description(const Plan& plan);

  // Waits for that thread.
  void add_events(const OpenEvents& events, const scriptlet::Installation& scriptlets);

  // Of the records as they leave the drainer, and as they are stored. The events are the plan's.
  // Those that only serve others are listed as parts of those, so that readers see just what was
  // asked for.
  const perfdata::Header& incoming() const { return incoming_; }
  const perfdata::Header& stored() const { return stored_; }

 private:
  const Plan& plan_;
  std::future<perfdata::Header> surroundings_;
  perfdata::Header incoming_;
  perfdata::Header stored_;
};

}  // namespace perflet::record
