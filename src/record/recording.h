#pragma once

#include <future>

#include "perfdata/destination.h"
#include "record/drain.h"
#include "record/open_events.h"
#include "record/unwinding.h"

namespace perflet::record {

struct Summary {
  u64 samples = 0;
  u64 lost_samples = 0;
  bool found_a_ring_full = false;
  u64 file_size = 0;

  // False if a scriptlet has printed its result instead.
  bool is_written = true;
};

// The events that only serve others are listed as parts of those, so that readers see just what
// was asked for.
perfdata::Header describe_events(const Plan& plan, const OpenEvents& events,
                                 const scriptlet::Installation& scriptlets);

// The file that is being recorded: all that goes into it besides the rings' records.
class Recording {
 public:
  Recording(const std::string& path, const Plan& plan, OpenEvents& events,
            scriptlet::Installation& scriptlets, hooks::Runner* hooks);

  void write_initial_state(const Target& target);

  // Moves any earlier recording aside.
  void publish();
  bool is_published() const { return is_published_; }
  u64 samples() const { return drain_.totals().samples; }

  void drain();

  // The events are off by now.
  Summary finish();

 private:
  std::unique_ptr<perfdata::Writer> open_writer();
  std::unique_ptr<Unwinding> start_unwinding();
  perfdata::Header stored_header() const;
  u64 write_losses();
  void finish_unwinding();

  const Plan& plan_;
  OpenEvents& events_;
  scriptlet::Installation& scriptlets_;
  perfdata::Header header_;
  perfdata::Destination destination_;
  bool is_published_ = false;
  std::future<perfdata::Header> surroundings_;
  std::unique_ptr<perfdata::Writer> writer_;
  MappedFiles files_;
  HeldFiles held_;
  std::unique_ptr<Unwinding> unwinding_;
  Drain drain_;
};

}  // namespace perflet::record
