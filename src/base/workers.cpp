#include "base/workers.h"

#include <sched.h>

#include <algorithm>
#include <atomic>

namespace perflet {

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  has_task_.notify_all();
}

size_t Workers::default_count() {
  constexpr int most = 8;
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? std::min(CPU_COUNT(&cpus), most) : most;
}

std::future<void> Workers::add(std::function<void()> task) {
  std::packaged_task<void()> packaged(std::move(task));
  std::future<void> result = packaged.get_future();
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(packaged));
  }
  has_task_.notify_one();

  if (threads_.size() + 1 < count_) {
    threads_.emplace_back([this] {
      while (run_one(true)) {
      }
    });
  }
  return result;
}

void Workers::for_each(size_t size, const std::function<void(size_t)>& visit) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> shares(std::min(count_, size));
  for (std::future<void>& share : shares) {
    share = add([&] {
      for (size_t index = next++; index < size; index = next++) visit(index);
    });
  }
  wait_for(shares);
}

void Workers::wait_for(std::span<std::future<void>> results) {
  while (run_one(false)) {
  }
  for (const std::future<void>& result : results) result.wait();
  for (std::future<void>& result : results) result.get();
}

bool Workers::run_one(bool waits) {
  std::unique_lock lock(mutex_);
  if (waits) has_task_.wait(lock, [this] { return is_closing_ || !tasks_.empty(); });
  if (is_closing_ || tasks_.empty()) return false;

  std::packaged_task<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  lock.unlock();
  task();
  return true;
}

}  // namespace perflet
