#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace perflet {

// Runs tasks on `count` threads, of which the one that waits for them is one. Tasks start in the
// order that they were added.
class Workers {
 public:
  explicit Workers(size_t count) : count_(count) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Tasks that have not started are dropped.
  ~Workers();

  // The CPUs that this process may use, up to the most that one reader can keep busy.
  static size_t default_count();

  size_t count() const { return count_; }

  std::future<void> add(std::function<void()> task);

  // Helps until all have ended, and then throws what any threw.
  void wait_for(std::span<std::future<void>> results);

  // Calls `visit` with each index below `size`, and returns when all are done.
  void for_each(size_t size, const std::function<void(size_t)>& visit);

 private:
  bool run_one(bool waits);

  size_t count_;
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace perflet
