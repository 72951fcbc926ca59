#include "base/text_buffer.h"

#include <gmock/gmock.h>

#include <limits>

#include "base/format.h"

namespace perflet {
namespace {

void expect_same_digits_as_fmt(u64 value) {
  for (const size_t digits : {1, 2, 8, 9, 16, 25}) {
    TextBuffer out;
    out.append_decimal(value, digits);
    out.append(' ');
    out.append_hex(value, digits);
    ASSERT_EQ(out.text(), formatted("{0:0{1}} {0:0{1}x}", value, digits));
  }
}

TEST(TextBuffer, PrintsNumbersAroundEveryPowerOfTheirBase) {
  for (const u64 base : {2, 10}) {
    for (u64 power = 1, i = 0; i < 64; power *= base, ++i) {
      for (const u64 value : {power - 1, power, power + 1, ~power}) {
        expect_same_digits_as_fmt(value);
      }
    }
  }
}

// The two halves of a word are split separately, by multiplications that only approximate division.
TEST(TextBuffer, PrintsEveryGroupOfFourDigits) {
  for (u64 group = 0; group < 10'000; ++group) expect_same_digits_as_fmt(group * 10'001);
}

TEST(TextBuffer, PrintsTheMostNegativeNumber) {
  TextBuffer out;
  out.append_signed(std::numeric_limits<s64>::min());
  EXPECT_EQ(out.text(), "-9223372036854775808");
}

TEST(TextBuffer, AlignsOnlyWhatFollowsTheStart) {
  TextBuffer out;
  out.append("[ab");
  out.align_right(1, 4);
  out.align_left(1, 1000);
  out.align_right(0, 3);
  EXPECT_EQ(out.text(), "[  ab" + std::string(996, ' '));
}

TEST(TextBuffer, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(escaped("\x1b[2J\r\x7f\xc2\x9b"), "\\x1b[2J\\x0d\\x7f\\xc2\\x9b");
  EXPECT_EQ(escaped("\t£é\n"), "\t£é\n");
}

}  // namespace
}  // namespace perflet
