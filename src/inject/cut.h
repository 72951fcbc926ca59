#pragma once

#include <set>

#include "inject/counter_totals.h"
#include "inject/event_subset.h"
#include "inject/task_histories.h"
#include "perfdata/features.h"
#include "stacks/machine.h"
#include "stacks/selection.h"

namespace perflet::inject {

// Passes on the selected samples, and the other records as far as those need them.
class Cut {
 public:
  Cut(const stacks::Selection& selection, const perfdata::Reader& reader, EventSubset& events,
      perfdata::RecordWriter& out);

  // These take entries in time order, after `machine` has. The first gives what is to be written
  // for a sample, or nothing, and the second writes the rest itself.
  Bytes choose_sample(const perfdata::Entry& entry, stacks::Machine& machine);
  void apply(const perfdata::Entry& entry, stacks::Machine& machine);

  // Of the kept samples; zeros if there are none.
  perfdata::SampleTime times() const { return times_; }
  u64 sample_count() const { return sample_count_; }

 private:
  bool selects(const perfdata::SampleId& origin, stacks::Machine& machine) const;
  bool wants(const perfdata::Entry& entry, stacks::Machine& machine);

  const stacks::Selection& selection_;
  const perfdata::Reader& reader_;
  EventSubset& events_;
  perfdata::RecordWriter& out_;
  TaskHistories histories_;
  CounterTotals totals_;

  // Held records come out later than their time, which round markers promise that none does.
  bool prunes_tasks_;
  bool has_hardware_trace_ = false;

  std::vector<perfdata::Sample> samples_;
  std::set<s32> awaiting_callchain_;
  perfdata::SampleTime times_;
  u64 sample_count_ = 0;
};

}  // namespace perflet::inject
