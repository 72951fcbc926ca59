#pragma once

#include <string>

#include "base/integers.h"

namespace perflet::record {

// How the recording is going, on the last row of the terminal that stderr is. That row is kept out
// of the scrolling, so that what the command prints is neither mixed with it nor wiped.
class StatusLine {
 public:
  explicit StatusLine(bool is_wanted);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  void show(u64 samples, u64 lost, u64 size);

 private:
  bool is_wanted_;
  u64 next_time_;
  bool is_shown_ = false;

  // When it was last shown. 0 if the terminal does not say.
  int rows_ = 0;
};

}  // namespace perflet::record
