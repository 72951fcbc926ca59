#include "hooks/ubpf_format.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace perflet::hooks {
namespace {

using testing::HasSubstr;

constexpr std::string_view words{"one\0two", 7};
const u64 terminated = ubpf::address_of(words.data());
const u64 unterminated = terminated + 4;

std::string printed(std::string_view format, auto... values) {
  ubpf::Memory memory;
  memory.add_read_only(bytes_of(words));
  try {
    return format_checked(format, std::vector<u64>{static_cast<u64>(values)...}, memory);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(UbpfFormat, LaysOutNumbers) {
  EXPECT_EQ(printed("100%% plain"), "100% plain");
  EXPECT_EQ(printed("%5d|%-5d|%05d|%+.3i", 1, 2, -3, 4), "    1|2    |-0003|+004");
  EXPECT_EQ(printed("%#x %X %#o %p", 255, 255, 8, 16), "0xff FF 010 0x10");
  EXPECT_EQ(printed("%*d|%*d|", 3, 1, -3, 2), "  1|2  |");
}

TEST(UbpfFormat, TakesAsManyBitsAsTheLengthSays) {
  EXPECT_EQ(printed("%hhx %hx %x %zx", -1, -1, -1, -1), "ff ffff ffffffff ffffffffffffffff");
  EXPECT_EQ(printed("%hhd %d %ld %lld", 255, UINT32_MAX, UINT32_MAX, -1), "-1 -1 4294967295 -1");
}

TEST(UbpfFormat, ChecksStrings) {
  EXPECT_EQ(printed("%5s|%-5s|%2c", terminated, terminated, 'x'), "  one|one  | x");
  EXPECT_EQ(printed("%.3s %.*s", unterminated, 2, terminated), "two on");
  EXPECT_THAT(printed("%s", unterminated), HasSubstr("no terminating NUL"));
  EXPECT_THAT(printed("%s", 8), HasSubstr("out of bounds"));
}

TEST(UbpfFormat, RefusesWhatItCannotPrint) {
  EXPECT_THAT(printed("%n", terminated), HasSubstr("`%n`"));
  EXPECT_THAT(printed("%f", 1), HasSubstr("`%f`"));
  EXPECT_THAT(printed("%d %d", 1), HasSubstr("more than 1 value"));
  EXPECT_THAT(printed("%-"), HasSubstr("ends in the middle"));
  EXPECT_THAT(printed("%99999999999d", 1), HasSubstr("wider than"));
  EXPECT_THAT(printed("%*d", INT32_MIN, 1), HasSubstr("wider than"));
}

}  // namespace
}  // namespace perflet::hooks
