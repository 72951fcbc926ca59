#include "record/backlog.h"

#include <cstring>

namespace perflet::record {

bool Backlog::add(Bytes records) {
  constexpr size_t largest_size = size_t{256} << 20;

  Buffer copy(std::from_range, records);
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return is_closed_ || size_ < largest_size; });
  if (is_closed_) return false;
  size_ += copy.size();
  queue_.push_back(std::move(copy));
  has_changed_.notify_all();
  return true;
}

size_t Backlog::take(MutableBytes room) {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return is_closed_ || !queue_.empty(); });
  if (queue_.empty()) return 0;

  // Only this thread removes any, and adding more moves none.
  const Bytes rest = Bytes(queue_.front()).subspan(taken_of_first_);
  const size_t size = std::min(rest.size(), room.size());
  lock.unlock();
  std::memcpy(room.data(), rest.data(), size);
  lock.lock();

  size_ -= size;
  taken_of_first_ += size;
  if (size == rest.size()) {
    queue_.pop_front();
    taken_of_first_ = 0;
  }
  has_changed_.notify_all();
  return size;
}

void Backlog::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  has_changed_.notify_all();
}

size_t Backlog::size() const {
  const std::scoped_lock lock(mutex_);
  return size_;
}

}  // namespace perflet::record
