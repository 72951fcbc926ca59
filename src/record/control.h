#pragma once

#include <string>
#include <vector>

#include "base/fd.h"

namespace perflet::record {

// The channel of --control, on which another program sends commands and may wait for each.
class Control {
 public:
  // `spec` is "fifo:PATH[,PATH]" or "fd:NUMBER[,NUMBER]".
  explicit Control(std::string_view spec);

  // -1 once the other side has closed it.
  int fd() const { return commands_.get(); }

  // Those that have arrived whole.
  std::vector<std::string> take_commands();

  void acknowledge() const;

 private:
  Fd commands_;
  Fd answers_;
  std::string unfinished_;
};

}  // namespace perflet::record
