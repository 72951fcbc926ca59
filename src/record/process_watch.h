#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "kernel/ring.h"
#include "record/target.h"

namespace perflet::record {

// Tells at once, on a thread of its own, when a descendant of the target starts or ends.
class ProcessWatch {
 public:
  using Listener = std::function<void(pid_t pid, bool has_started)>;

  ProcessWatch(const Target& target, Listener listener);
  ProcessWatch(const ProcessWatch&) = delete;
  ProcessWatch& operator=(const ProcessWatch&) = delete;
  ~ProcessWatch();

 private:
  void open(const Target& target, int cpu);
  void watch();
  void drain();

  Listener listener_;
  std::vector<kernel::PerfEvent> events_;
  std::vector<kernel::Ring> rings_;
  Fd stop_;
  Buffer buffer_;
  std::thread thread_;
};

}  // namespace perflet::record
