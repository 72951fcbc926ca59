#pragma once

#include <future>

#include "perfdata/destination.h"
#include "perfdata/file_writer.h"
#include "record/drain.h"
#include "record/open_events.h"

namespace perflet::record {

struct Summary {
  u64 samples = 0;
  u64 lost_samples = 0;
  bool found_a_ring_full = false;
  u64 file_size = 0;
};

// The file that is being recorded: all that goes into it besides the rings' records.
class Recording {
 public:
  Recording(const std::string& path, const Plan& plan, OpenEvents& events,
            scriptlet::Installation& scriptlets);

  void write_initial_state(const Target& target);

  // Moves any earlier recording aside.
  void publish() { destination_.publish(); }

  void drain() { drain_.run(events_.rings()); }

  // The events are off by now.
  Summary finish();

 private:
  perfdata::Header describe_events() const;
  u64 write_losses();

  const Plan& plan_;
  OpenEvents& events_;
  scriptlet::Installation& scriptlets_;
  perfdata::Header header_;
  perfdata::Destination destination_;
  perfdata::FileWriter writer_;
  MappedFiles files_;
  Drain drain_;
  std::future<perfdata::Header> surroundings_;
};

}  // namespace perflet::record
