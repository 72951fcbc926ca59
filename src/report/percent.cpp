#include "report/percent.h"

#include "base/clock.h"
#include "base/format.h"

namespace perflet::report {

void print_percent(double percent, size_t width, bool is_coloured, TextBuffer& out) {
  constexpr double notable = 0.5;
  constexpr double large = 5;
  const bool has_colour = is_coloured && percent >= notable;
  if (has_colour) out.append(percent >= large ? "\x1b[31m" : "\x1b[32m");

  // Nearly all the rows of a long table are this small.
  const size_t start = out.size();
  out.append(percent < 0.0049 ? "0.00%" : formatted("{:.2f}%", percent));
  out.align_right(start, width);
  if (has_colour) out.append("\x1b[m");
}

std::string time_text(u64 nanoseconds) {
  const double milliseconds = in_milliseconds(nanoseconds);
  return milliseconds < 10'000 ? formatted("{:.1f} ms", milliseconds)
                               : formatted("{:.2f} s", milliseconds / 1000);
}

}  // namespace perflet::report
