#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/bytes.h"

namespace perflet::record {

// Records on their way from one thread to another.
class Backlog {
 public:
  // Waits while it holds 256 MB. False once it is closed.
  bool add(Bytes records);

  // Waits for some, and returns how many bytes it has put there; 0 once it is closed and empty.
  size_t take(MutableBytes room);

  void close();
  size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<Buffer> queue_;
  size_t taken_of_first_ = 0;
  size_t size_ = 0;
  bool is_closed_ = false;
};

}  // namespace perflet::record
