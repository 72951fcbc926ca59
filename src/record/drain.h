#pragma once

#include <limits>
#include <span>

#include "hooks/runner.h"
#include "kernel/ring.h"
#include "perfdata/writer.h"
#include "record/held_files.h"
#include "record/kept_samples.h"
#include "record/mapped_files.h"
#include "record/stack_trimmer.h"

namespace perflet::record {

// Moves records from the rings to the file. They need no sorting: each pass over the rings ends
// with a marker, by which readers put them in order.
class Drain {
 public:
  struct Totals {
    u64 samples = 0;
    u64 first_sample_time = std::numeric_limits<u64>::max();
    u64 last_sample_time = 0;

    // Records of any kind, as far as the rings have told of them.
    u64 lost_records = 0;

    // The kernel also counts as lost some samples that it drops for reasons of its own.
    bool found_a_ring_full = false;
  };

  // `first` is the attribute of the recording's first event. `held` and `hooks` may be null.
  Drain(const perf_event_attr& first, StackTrimmer stacks, KeptSamples kept, MappedFiles& files,
        HeldFiles* held, perfdata::Writer& writer, hooks::Runner* hooks);

  // Returns whether there was anything.
  bool run(std::span<kernel::Ring> rings);

  // Records that are not from the rings.
  void append(Bytes records);

  // The same for those that describe what was mapped before the start.
  void append_initial(Buffer records);

  const Totals& totals() const { return totals_; }
  StackTrimmer& stacks() { return stacks_; }
  const KeptSamples& kept() const { return kept_; }

 private:
  void write(MutableBytes records);
  void hold_file(std::byte* record);
  void inspect(const perfdata::Record& record);

  // Samples of all events agree up to their time, and the first has the side-band records.
  perfdata::SampleLayout layout_;
  StackTrimmer stacks_;
  KeptSamples kept_;
  MappedFiles& files_;
  HeldFiles* held_;
  perfdata::Writer& writer_;
  hooks::Runner* hooks_;
  std::unique_ptr<std::byte[]> buffer_;
  Totals totals_;
};

}  // namespace perflet::record
