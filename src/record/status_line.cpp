#include "record/status_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::record {
namespace {

constexpr u64 first_delay_ns = 500'000'000;
constexpr u64 interval_ns = 250'000'000;

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// Sends `codes`, and puts the cursor back.
std::string aside(std::string_view codes) {
  return formatted(
      "\x1b"
      "7{}\x1b"
      "8",
      codes);
}

std::string on_row(int row, std::string_view text) {
  return row == 0 ? formatted("\r\x1b[K{}\r", text)
                  : aside(formatted("\x1b[{};1H\x1b[K{}", row, text));
}

// A step down and up again makes room if the cursor is on the last row.
std::string reserve_row(int row) {
  return "\x1b"
         "D\x1b[A" +
         aside(formatted("\x1b[1;{}r", row - 1));
}

}  // namespace

StatusLine::StatusLine(bool is_wanted)
    : is_wanted_(is_wanted && log::enabled(log::Level::normal) && is_capable_terminal()),
      next_time_(now(CLOCK_MONOTONIC) + first_delay_ns) {}

StatusLine::~StatusLine() {
  if (!is_shown_) return;
  std::fputs((on_row(rows_, "") + (rows_ != 0 ? aside("\x1b[r") : "")).c_str(), stderr);
}

void StatusLine::show(u64 samples, u64 lost, u64 size) {
  if (!is_wanted_ || now(CLOCK_MONOTONIC) < next_time_) return;
  next_time_ = now(CLOCK_MONOTONIC) + interval_ns;
  if (is_in_background()) return;

  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int rows = window.ws_row > 2 ? window.ws_row : 0;
  std::string text = formatted("recording: {}, {} lost, {}", count_of(samples, "sample"), lost,
                               size_in_words(size));
  if (window.ws_col != 0) text.resize(std::min<size_t>(text.size(), window.ws_col - 1));

  const bool has_moved = std::exchange(rows_, rows) != rows;
  is_shown_ = true;
  std::fputs(((has_moved && rows != 0 ? reserve_row(rows) : "") + on_row(rows, text)).c_str(),
             stderr);
}

}  // namespace perflet::record
