#pragma once

#include <string>

#include "base/integers.h"

namespace perflet {

// A line on stderr that shows how far a long job has come. It appears only on a terminal, only
// after half a second, and is wiped at the end.
class Progress {
 public:
  // `total` is in bytes, and 0 if it is not known.
  Progress(std::string activity, u64 total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(u64 done);

 private:
  std::string activity_;
  u64 total_;
  bool is_wanted_;
  bool is_shown_ = false;
  u64 next_time_;
};

}  // namespace perflet
