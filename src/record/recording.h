#pragma once

#include "record/drain.h"
#include "record/finisher.h"
#include "record/marks.h"
#include "record/recording_file.h"

namespace perflet::record {

struct Summary : Store::Written {
  u64 lost_samples = 0;

  // In all files.
  u64 all_samples = 0;
  bool found_a_ring_full = false;

  // False if a scriptlet has printed its result instead.
  bool is_written = true;
};

// The way from the rings to the files:
//
//   rings ─► Drain ─┬──────────────► RecordingFile
//                   └─► Finisher ─► RecordingFile or Series
class Recording {
 public:
  Recording(const Plan& plan, const Description& description, OpenEvents& events,
            scriptlet::Installation& scriptlets, hooks::Runner* hooks);

  // `time` is from before the events were enabled.
  void write_initial_state(const Target& target, u64 time);

  // Moves any earlier recording aside.
  void publish();
  bool is_published() const { return is_published_; }

  void drain();
  void mark(Mark mark, u64 time);

  u64 samples() const { return finisher_ ? finisher_->samples() : file_->tally().samples(); }
  u64 lost_records() const { return drain_.lost_records(); }
  const Store::Progress& progress() const { return progress_; }

  // The events are off by now.
  Summary finish();

 private:
  std::unique_ptr<Store> open_store(const perfdata::Header& header);
  void append(Bytes records);
  void respond_to_pressure();
  void warn_of_gaps();
  void warn_of_new_cpus() const;

  const Plan& plan_;
  const perfdata::Header& incoming_;
  OpenEvents& events_;
  scriptlet::Installation& scriptlets_;
  hooks::Runner* hooks_;
  MappedFiles files_;
  ShallowTwins twins_;
  Losses losses_;
  Store::Progress progress_;

  // The store, if the drainer writes to it.
  RecordingFile* file_ = nullptr;
  std::unique_ptr<Store> store_;
  bool is_published_ = false;
  u64 relieved_until_ = 0;
  bool was_relieved_ = false;
  std::optional<Finisher> finisher_;
  Drain drain_;
};

}  // namespace perflet::record
