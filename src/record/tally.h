#pragma once

#include <limits>

#include "perfdata/features.h"
#include "record/hit_pages.h"

namespace perflet::record {

// What has to be known of a file's samples when it is finished.
class Tally {
 public:
  // `stored` describes the samples.
  explicit Tally(const perfdata::Header& stored) {
    for (const perfdata::Event& event : stored.events) {
      events_.push_back({perfdata::SampleLayout(event.attribute),
                         event.attribute.samples(PERF_SAMPLE_CALLCHAIN)});
      if (event.attribute.samples(PERF_SAMPLE_STACK_USER)) hits_.add_everything();
    }
  }

  void add(const perfdata::Record& sample, u64 time, u32 event) {
    if (event >= events_.size()) return;
    times_ = {std::min(times_.first, time), std::max(times_.last, time)};
    ++events_[event].samples;
    hits_.add(sample, events_[event].layout, events_[event].has_chain);
  }

  u64 samples() const {
    u64 total = 0;
    for (const Event& event : events_) total += event.samples;
    return total;
  }

  u64 samples_of(u32 event) const { return events_[event].samples; }
  perfdata::SampleTime times() const { return times_; }
  const HitPages& hits() const { return hits_; }

 private:
  struct Event {
    perfdata::SampleLayout layout;
    bool has_chain;
    u64 samples = 0;
  };

  std::vector<Event> events_;
  perfdata::SampleTime times_{.first = std::numeric_limits<u64>::max()};
  HitPages hits_;
};

}  // namespace perflet::record
