#include "views/page_queue.h"

namespace perflet::views {

PageQueue::PageQueue(Workers& workers, const ScriptOptions& options, const perfdata::Header& header)
    : workers_(workers),
      options_(options),
      clock_(header.get<perfdata::ClockData>()),
      current_(&slots_.emplace_back(options_, clock_)) {
  if (!clock_ && options.fields.asks_for(Field::tod)) {
    throw Error("cannot print the time of day: the recording's clock is not tied to the wall's")
        .note("record with -k monotonic");
  }
}

PageQueue::~PageQueue() {
  wait_until_pending(0);
}

void PageQueue::send() {
  // Enough that no worker is idle while this thread prints a page itself.
  constexpr size_t pages_per_worker = 3;

  if (current_->page.rows.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    pending_.push_back(current_);
  }
  workers_.add([this, slot = current_] { print(*slot); });
  wait_until_pending(pages_per_worker * (workers_.count() - 1));

  const std::scoped_lock lock(mutex_);
  if (free_.empty()) free_.push_back(&slots_.emplace_back(options_, clock_));
  current_ = free_.back();
  free_.pop_back();
  if (failure_) std::rethrow_exception(failure_);
}

void PageQueue::finish() {
  send();
  wait_until_pending(0);
  if (failure_) std::rethrow_exception(failure_);
}

stacks::Shortfalls PageQueue::shortfalls() const {
  stacks::Shortfalls all;
  for (const Slot& slot : slots_) all.merge(slot.printer.shortfalls());
  return all;
}

void PageQueue::print(Slot& slot) {
  std::exception_ptr failure;
  try {
    slot.printer.print(slot.page, slot.text);
  } catch (...) {
    failure = std::current_exception();
  }
  slot.page.clear();

  std::unique_lock lock(mutex_);
  slot.is_printed = true;
  if (!failure_) failure_ = failure;
  if (!is_writing_) write_ready_pages(lock);
}

void PageQueue::write_ready_pages(std::unique_lock<std::mutex>& lock) {
  is_writing_ = true;
  while (!pending_.empty() && pending_.front()->is_printed) {
    Slot* oldest = pending_.front();
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      if (!failure) oldest->text.flush();
    } catch (const Error&) {
      failure = std::current_exception();
    }
    lock.lock();

    if (!failure_) failure_ = failure;
    oldest->is_printed = false;
    pending_.pop_front();
    free_.push_back(oldest);
    has_written_.notify_one();
  }
  is_writing_ = false;
}

void PageQueue::wait_until_pending(size_t most) {
  const auto has_room = [&] { return pending_.size() <= most; };
  for (std::unique_lock lock(mutex_); !has_room();) {
    lock.unlock();
    const bool has_helped = workers_.help();
    lock.lock();
    if (!has_helped) has_written_.wait(lock, has_room);
  }
}

}  // namespace perflet::views
