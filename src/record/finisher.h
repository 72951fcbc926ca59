#pragma once

#include <future>

#include "hooks/runner.h"
#include "inject/stack_passes.h"
#include "record/backlog.h"
#include "record/description.h"
#include "record/mapped_files.h"
#include "record/shallow_twins.h"
#include "record/stack_gaps.h"
#include "record/store.h"
#include "record/waits.h"

namespace perflet::record {

// Stands between the drainer and the store when records need more work than the drainer has time
// for: sorting, unwinding, working out waits, compressing. That is done on a thread of its own.
// Copies of stacks that are unwound never leave memory.
class Finisher {
 public:
  struct Parts {
    const Plan& plan;
    const Description& description;
    const MappedFiles& files;
    ShallowTwins& twins;
    Store& store;
    const Store::Progress& progress;
    hooks::Runner* hooks;  // May be null.
  };

  static bool is_needed(const Options& options);

  explicit Finisher(const Parts& parts);
  Finisher(const Finisher&) = delete;
  Finisher& operator=(const Finisher&) = delete;
  ~Finisher() { backlog_.close(); }

  // Every pass over the rings ends with a marker, even one that finds nothing: records wait for
  // two more to be sorted. Waits only if the backlog is at its limit. Throws if the store has.
  void append(Bytes records);

  // Waits until the store has everything.
  void finish();

  // How much of a copy of a stack there is time for, given what is waiting.
  size_t longest_copy() const;

  u64 samples() const { return samples_; }

 private:
  void run();
  void take(const perfdata::Entry& entry);
  void take_sample(const perfdata::Entry& entry);
  perfdata::Record unwind(const perfdata::Entry& sample);
  void take_mark(const perfdata::Entry& entry);
  void end_round();
  void feed_hooks();
  void emit(const perfdata::Entry& entry);

  Parts parts_;
  Backlog backlog_;
  perfdata::Reader reader_;
  stacks::Machine machine_;
  std::optional<inject::StackPasses> passes_;
  StackGaps gaps_;
  std::optional<Waits> waits_;
  ByteWriter for_hooks_;
  bool is_round_empty_ = true;
  u64 emitted_samples_ = 0;
  std::atomic<u64> samples_ = 0;
  std::future<void> running_;
};

}  // namespace perflet::record
