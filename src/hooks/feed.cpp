#include "hooks/feed.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "perfdata/record.h"

namespace perflet::hooks {
namespace {

// The most that a pipe may have without privilege, and beyond that some 300,000 samples. What names
// tasks is kept until there is twice as much.
constexpr int pipe_size = 1 << 20;
constexpr size_t most_pending = size_t{32} << 20;

}  // namespace

Feed::Feed(Fd pipe) : pipe_(std::move(pipe)) {
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  fcntl(pipe_.get(), F_SETPIPE_SZ, pipe_size);
}

void Feed::send(Bytes records) {
  if (!pipe_) return;
  if (pending_.size() - sent_ < most_pending) {
    pending_.append_range(records);
    return push();
  }

  for (size_t at = 0; at < records.size();) {
    const perfdata::Record record(&records[at]);
    at += record.size();
    if (record.type() == perfdata::RecordType::sample) {
      ++skipped_samples_;
    } else if (pending_.size() - sent_ < 2 * most_pending) {
      pending_.append_range(record.bytes());
    }
  }
  push();
}

void Feed::push() {
  if (!has_pending()) return;
  const ssize_t count = write(pipe_.get(), &pending_[sent_], pending_.size() - sent_);
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    pipe_.close();
    sent_ = pending_.size();
  }
  sent_ += std::max<ssize_t>(count, 0);

  if (sent_ >= pending_.size() / 2) {
    pending_.erase(pending_.begin(),
                   pending_.begin() + static_cast<ptrdiff_t>(std::exchange(sent_, 0)));
  }
}

}  // namespace perflet::hooks
