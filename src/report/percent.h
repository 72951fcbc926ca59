#pragma once

#include "base/text_buffer.h"

namespace perflet::report {

inline double percent_of(u64 part, u64 whole) {
  return whole != 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// "12.34%", with spaces in front to `width`. In colour, 5% is red and 0.5% is green.
void print_percent(double percent, size_t width, bool is_coloured, TextBuffer& out);

constexpr size_t time_width = 10;

// "300.1 ms", and from ten seconds "12.35 s".
std::string time_text(u64 nanoseconds);

}  // namespace perflet::report
