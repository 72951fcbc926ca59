#pragma once

#include <map>
#include <span>
#include <vector>

#include "perfdata/record_buffer.h"
#include "record/open_events.h"

namespace perflet::record {

// Turns what scriptlets send into samples of the tracepoints that they stand for.
class KeptSamples {
 public:
  KeptSamples(const OpenEvents& events, const scriptlet::Installation& scriptlets);

  bool holds(const perfdata::Record& sample) const {
    // Samples carry no id if there is only one event.
    if (layout_.offsets().id == 0) return !output_ids_.empty();
    return std::ranges::binary_search(output_ids_, layout_.id(sample));
  }

  // Writes the sample to `out`, which may overlap it from below, and returns its new size.
  size_t restore(const perfdata::Record& sample, std::byte* out);

  // Tasks outside the recording have no records of their own. These name the ones that have been
  // in samples since the last `clear`, and belong before those samples.
  perfdata::RecordBuffer& names() { return names_; }

  // For each site.
  std::span<const scriptlet::Durations> durations() const { return durations_; }

 private:
  void name_task(const std::byte* sample, std::string_view name);

  perfdata::SampleLayout layout_;
  std::vector<u64> output_ids_;
  std::span<const scriptlet::Site> sites_;
  std::vector<u64> site_ids_;
  std::vector<scriptlet::Durations> durations_;

  // By CPU as well as by thread, since the rings are not drained in the order of time.
  std::map<std::pair<s32, s32>, std::string> known_names_;
  perfdata::RecordBuffer names_;
};

}  // namespace perflet::record
