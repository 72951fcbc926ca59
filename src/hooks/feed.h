#pragma once

#include "base/bytes.h"
#include "base/fd.h"

namespace perflet::hooks {

// Sends records down a pipe and never waits. If too much is pending, samples are left out.
class Feed {
 public:
  explicit Feed(Fd pipe);

  void send(Bytes records);

  // Writes as much of what is pending as the pipe takes.
  void push();

  bool has_pending() const { return sent_ < pending_.size(); }
  u64 skipped_samples() const { return skipped_samples_; }

  int fd() const { return pipe_.get(); }
  void close() { pipe_.close(); }

 private:
  Fd pipe_;
  Buffer pending_;
  size_t sent_ = 0;
  u64 skipped_samples_ = 0;
};

}  // namespace perflet::hooks
