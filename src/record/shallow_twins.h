#pragma once

#include "perfdata/event_index.h"
#include "record/open_events.h"

namespace perflet::record {

// A whole copy of a stack takes 64 kB of a ring, and the size cannot be changed once an event is
// open. So each hit is sampled twice, into different rings: in depth, and then by a twin that
// copies only the top of the stack. The twin's sample is kept if the other has found no room.
class ShallowTwins {
 public:
  ShallowTwins(const Plan& plan, const OpenEvents& events);

  // Takes the samples in the order of time.
  bool is_spare(const perfdata::Entry& sample, const perfdata::SampleLayout& layout) {
    return !has_deep_[sample.event].empty() && pair_up(sample, layout);
  }

  // The twins' samples that were kept.
  u64 stand_ins() const { return stand_ins_; }

  // Those of an event that were kept in depth, though their twins were lost.
  u64 unpaired(size_t event) const;

 private:
  bool pair_up(const perfdata::Entry& sample, const perfdata::SampleLayout& layout);

  std::vector<u64> ids_;

  // For each event that has a twin, and each CPU: whether the latest sample was a deep one.
  std::vector<std::vector<bool>> has_deep_;
  std::vector<u64> unpaired_;
  u64 stand_ins_ = 0;
};

}  // namespace perflet::record
