#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

namespace perflet {

// Runs a stream of work on several threads, each of which takes a piece through all three steps.
// Only the middle one overlaps with itself. So the result is the same for any number of threads,
// and a piece never leaves its core's cache, which would cost as much as the work.
class Relay {
 public:
  // Each is given the number of its thread.
  struct Steps {
    // Returns false if its piece is the last. If it throws, the piece is still finished.
    std::function<bool(size_t)> take;

    std::function<void(size_t)> work;

    // Called in the order that the pieces were taken.
    std::function<void(size_t)> deliver;
  };

  // Throws the first error of any step. The calling thread is number 0.
  static void run(size_t thread_count, Steps steps);

 private:
  explicit Relay(Steps steps) : steps_(std::move(steps)) {}

  bool run_piece(size_t thread);

  Steps steps_;

  std::mutex taking_;
  size_t taken_count_ = 0;
  std::atomic<bool> is_over_ = false;

  std::mutex delivering_;
  std::condition_variable has_delivered_;
  size_t delivered_count_ = 0;
  std::exception_ptr failure_;
};

}  // namespace perflet
