#include "base/text.h"

#include <gmock/gmock.h>

namespace perflet {
namespace {

using testing::ElementsAre;

TEST(Text, SplitDropsEmptyPieces) {
  EXPECT_THAT(split(" a,, b ", ", "), ElementsAre("a", "b"));
  EXPECT_THAT(split("", ","), ElementsAre());
}

TEST(Text, RoundingUpChangesTheUnit) {
  EXPECT_EQ(time_in_words(999'400), "999 us");
  EXPECT_EQ(time_in_words(999'600), "1.0 ms");
  EXPECT_EQ(size_in_words(999'960), "1.0 MB");
}

TEST(Text, TrimHandlesBlankText) {
  EXPECT_EQ(trim("\t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

TEST(Text, IntegersMustBeWholeAndFit) {
  EXPECT_EQ(parse_integer<int>("0x1f"), 31);
  EXPECT_EQ(parse_integer<int>("-7"), -7);
  EXPECT_EQ(parse_integer<u8>("256"), std::nullopt);
  EXPECT_EQ(parse_integer<u32>("-1"), std::nullopt);
  EXPECT_EQ(parse_integer<int>("12k"), std::nullopt);
  EXPECT_EQ(parse_integer<int>(""), std::nullopt);
}

TEST(Text, SuggestsOnlyNearNames) {
  const std::vector<std::string> names{"cpu-clock", "task-clock", "sched:sched_switch"};
  EXPECT_EQ(suggest("cpu-clok", names), "did you mean `cpu-clock`?");
  EXPECT_EQ(suggest("sched_switch", names), "did you mean `sched:sched_switch`?");
  EXPECT_EQ(suggest("banana", names), "");
}

}  // namespace
}  // namespace perflet
