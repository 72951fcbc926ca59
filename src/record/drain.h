#pragma once

#include "record/kept_samples.h"
#include "record/mapped_files.h"
#include "record/stack_trimmer.h"
#include "record/store.h"
#include "record/tally.h"
#include "record/thread_totals.h"

namespace perflet::record {

// Moves records out of the rings. They need no sorting: each pass over the rings ends with a
// marker, by which readers put them in order.
class Drain {
 public:
  using Consumer = std::function<void(Bytes records)>;

  // `incoming` describes the rings' records. `files` may be null, and `tally` if a later stage
  // counts the samples.
  Drain(const perfdata::Header& incoming, KeptSamples kept, MappedFiles* files, Tally* tally,
        const Store::Progress& progress, Consumer consumer);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;

  // Returns whether there was anything.
  bool run(Rings& rings);

  // For the records that describe what was there before the start.
  void append_initial(Buffer records);

  // Where something stands in for a sample whose stack finds no room, that is no loss.
  void ignore_losses_of_stacks() { ignores_losses_of_stacks_ = true; }

  // Records of any kind, as far as the rings have told of them.
  u64 lost_records() const { return lost_records_; }

  // How often the kernel has stopped an event until its next tick, and so skipped uncounted
  // samples.
  u64 throttlings() const { return throttlings_; }

  // The kernel also counts as lost some samples that it drops for reasons of its own.
  bool found_a_ring_full() const { return found_a_ring_full_; }

  // Whether a ring of stacks has been full, or nearly, since the last call.
  bool take_pressure() { return std::exchange(is_pressed_, false); }

  StackTrimmer& stacks() { return stacks_; }
  const KeptSamples& kept() const { return kept_; }

 private:
  u64 empty_plain(kernel::Ring& ring);
  u64 empty_stacks(kernel::Ring& ring);
  void pass_on(MutableBytes records, bool keeps_losses);
  void pass_on_all(MutableBytes records, bool keeps_losses);
  void count(const perfdata::Record& sample);
  void identify_file(std::byte* record);

  perfdata::EventIndex events_;
  StackTrimmer stacks_{events_};
  ThreadTotals totals_;
  KeptSamples kept_;
  MappedFiles* files_;
  Tally* tally_;
  const Store::Progress& progress_;
  Consumer consumer_;
  std::unique_ptr<std::byte[]> buffer_;
  bool ignores_losses_of_stacks_ = false;
  u64 lost_records_ = 0;
  u64 throttlings_ = 0;
  bool found_a_ring_full_ = false;
  bool is_pressed_ = false;
};

}  // namespace perflet::record
