#include "base/progress.h"

#include <unistd.h>

#include <cstdio>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet {
namespace {

constexpr u64 first_delay_ns = 500'000'000;
constexpr u64 interval_ns = 100'000'000;
constexpr const char* wipe_line = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string activity, u64 total)
    : activity_(std::move(activity)),
      total_(total),
      is_wanted_(isatty(STDERR_FILENO) != 0 && log::enabled(log::Level::normal)),
      next_time_(now(CLOCK_MONOTONIC) + first_delay_ns) {}

Progress::~Progress() {
  if (is_shown_) std::fputs(wipe_line, stderr);
}

void Progress::show(u64 done) {
  if (!is_wanted_ || now(CLOCK_MONOTONIC) < next_time_) return;
  next_time_ = now(CLOCK_MONOTONIC) + interval_ns;
  is_shown_ = true;

  const std::string share =
      total_ != 0 ? formatted(" of {} ({}%)", size_in_words(total_), 100 * done / total_) : "";
  std::fputs(formatted("{}{}: {}{}", wipe_line, activity_, size_in_words(done), share).c_str(),
             stderr);
}

}  // namespace perflet
