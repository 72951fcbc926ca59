#include "base/relay.h"

#include <thread>
#include <vector>

namespace perflet {
namespace {

std::exception_ptr failure_of(const auto& step) {
  try {
    step();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

void Relay::run(size_t thread_count, Steps steps) {
  Relay relay(std::move(steps));
  const auto run_pieces = [&](size_t thread) {
    while (relay.run_piece(thread)) {
    }
  };
  {
    std::vector<std::jthread> others;
    others.reserve(thread_count);
    for (size_t thread = 1; thread < thread_count; ++thread) {
      others.emplace_back(run_pieces, thread);
    }
    run_pieces(0);
  }
  if (relay.failure_) std::rethrow_exception(relay.failure_);
}

bool Relay::run_piece(size_t thread) {
  std::unique_lock taking(taking_);
  if (is_over_) return false;
  const size_t turn = taken_count_++;
  bool has_more = false;
  const std::exception_ptr while_taking = failure_of([&] { has_more = steps_.take(thread); });
  if (!has_more) is_over_ = true;
  taking.unlock();

  const std::exception_ptr while_working = failure_of([&] { steps_.work(thread); });

  std::unique_lock delivering(delivering_);
  has_delivered_.wait(delivering, [&] { return delivered_count_ == turn; });
  if (!failure_) failure_ = while_working;
  if (!failure_) failure_ = failure_of([&] { steps_.deliver(thread); });
  if (!failure_) failure_ = while_taking;
  if (failure_) is_over_ = true;
  ++delivered_count_;
  has_delivered_.notify_all();
  return true;
}

}  // namespace perflet
