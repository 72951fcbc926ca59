#include "record/unwinding.h"

namespace perflet::record {
namespace {

using namespace perfdata;

// A busy CPU's copies are at most 65 MB a second at the default rate, so the first of these covers
// reading a large binary's tables many times over.
constexpr size_t backlog_for_whole_copies = size_t{64} << 20;
constexpr size_t backlog_for_short_copies = size_t{128} << 20;
constexpr size_t largest_backlog = size_t{256} << 20;

constexpr size_t short_copy = 2048;

}  // namespace

Unwinding::Unwinding(Writer& file, Header header, const stacks::NameOptions& names)
    : reader_(Input::of_records(std::bind_front(&Unwinding::take, this), std::move(header)),
              Order::by_time),
      machine_(reader_.header()),
      passes_(reader_, machine_, names, true, std::nullopt),
      records_(file, ByteOrder::native, std::nullopt),
      unwinding_(std::async(std::launch::async, &Unwinding::unwind_all, this)) {}

Unwinding::~Unwinding() {
  close();
}

void Unwinding::append(Bytes records) {
  if (records.empty()) return;
  appended_size_ += records.size();
  passes_to_sort_ = 2;

  Buffer copy(records.begin(), records.end());
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return is_closed_ || queued_size_ < largest_backlog; });
  if (is_closed_) {
    lock.unlock();
    return unwinding_.get();
  }
  queued_size_ += copy.size();
  queue_.push_back(std::move(copy));
  has_changed_.notify_all();
}

void Unwinding::note_empty_pass() {
  if (const int left = passes_to_sort_; left > 0) {
    append(round_marker());
    passes_to_sort_ = left - 1;
  }
}

size_t Unwinding::longest_copy() const {
  const std::scoped_lock lock(mutex_);
  if (queued_size_ < backlog_for_whole_copies) return SIZE_MAX;
  return queued_size_ < backlog_for_short_copies ? short_copy : sizeof(u64);
}

void Unwinding::finish(const Header&) {
  close();
  unwinding_.get();
  passes_.finish();
}

void Unwinding::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  has_changed_.notify_all();
}

size_t Unwinding::take(MutableBytes room) {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [this] { return is_closed_ || !queue_.empty(); });
  if (queue_.empty()) return 0;

  const Bytes rest = Bytes(queue_.front()).subspan(taken_of_first_);
  const size_t size = std::min(rest.size(), room.size());
  std::memcpy(room.data(), rest.data(), size);
  queued_size_ -= size;
  taken_of_first_ += size;
  if (size == rest.size()) {
    queue_.pop_front();
    taken_of_first_ = 0;
  }
  has_changed_.notify_all();
  return size;
}

void Unwinding::unwind_all() try {
  const auto write = [this](const Entry& entry) {
    if (entry.record.type() == RecordType::sample) {
      return records_.add_copy(passes_.rewrite(entry, entry.bytes()));
    }
    passes_.apply(entry);
    machine_.apply(entry.record, entry.time);
    records_.add_copy(entry.bytes());
  };

  // What has been unwound is not held back, since the recorder may be killed.
  while (reader_.read(write)) records_.flush();
} catch (...) {
  close();
  throw;
}

}  // namespace perflet::record
