#pragma once

#include <csignal>
#include <optional>

#include "base/fd.h"

namespace perflet::record {

// While this lives, the signals that end a recording are read from a descriptor instead of acted
// on. Threads that are started meanwhile leave them alone.
class Signals {
 public:
  struct Stop {
    // A terminal sends its signals to the command as well.
    bool from_terminal = false;
  };

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Readable after a request to stop, and when a child has ended.
  int fd() const { return fd_.get(); }

  // Takes all that have arrived, waiting up to `milliseconds` for one; -1 is no limit.
  std::optional<Stop> take(int milliseconds = 0) const;

  // The same two for SIGUSR2, which asks for the next file.
  int switch_fd() const { return switch_fd_.get(); }
  bool take_switch() const;

 private:
  sigset_t previous_mask_{};
  Fd fd_;
  Fd switch_fd_;
};

}  // namespace perflet::record
