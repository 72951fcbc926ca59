#pragma once

#include <sys/stat.h>

#include <mutex>

#include "stacks/file_search.h"

namespace perflet::stacks {

// Notices when a mapped file gets other content. `cp` writes into the file that is there, where a
// linker makes a new one. Any thread may use it.
class OverwriteWatch {
 public:
  // `file` has just been opened, and outlives this.
  explicit OverwriteWatch(const FoundFile& file);

  bool is_overwritten() const;

 private:
  const FoundFile& file_;
  off_t size_ = 0;

  mutable std::mutex mutex_;
  mutable struct stat latest_{};
  mutable bool is_overwritten_ = false;
};

}  // namespace perflet::stacks
