#include "report/percent.h"

#include <charconv>

namespace perflet::report {

void print_percent(double percent, size_t width, bool is_coloured, TextBuffer& out) {
  constexpr double notable = 0.5;
  constexpr double large = 5;
  const bool has_colour = is_coloured && percent >= notable;
  if (has_colour) out.append(percent >= large ? "\x1b[31m" : "\x1b[32m");

  // Nearly all the rows of a long table are this small.
  const size_t start = out.size();
  if (percent < 0.0049) {
    out.append("0.00");
  } else {
    std::array<char, 32> digits{};
    out.append(
        {digits.data(),
         std::to_chars(digits.begin(), digits.end(), percent, std::chars_format::fixed, 2).ptr});
  }
  out.append('%');
  out.align_right(start, width);
  if (has_colour) out.append("\x1b[m");
}

}  // namespace perflet::report
