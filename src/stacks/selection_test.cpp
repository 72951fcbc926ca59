#include "stacks/selection.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "perfdata/features.h"

namespace perflet::stacks {
namespace {

TEST(TimeRange, IsExactToTheNanosecond) {
  const auto range = TimeRange::parse("12345678.000000001,12345679");
  EXPECT_EQ(range.start, 12'345'678'000'000'001);
  EXPECT_EQ(range.end, 12'345'679'000'000'000);
  EXPECT_EQ(TimeRange::parse(",.5").end, 500'000'000);
  EXPECT_TRUE(TimeRange::parse("1,").contains(~u64{0}));
  for (const char* text : {"", "1,2,3", "-1,2", "1.0000000001", "0x1,2", "1e3"}) {
    EXPECT_THROW(TimeRange::parse(text), Error) << text;
  }
}

TEST(Selection, SharesThatFollowEachOtherKeepEachTimeOnce) {
  perfdata::Header header;
  header.set(perfdata::SampleTime{1000, 2000});
  for (const u64 time : {1000, 1499, 1500, 2000}) {
    Selection first;
    Selection second;
    first.set_times("0%-50%");
    second.set_times("50%/2");
    EXPECT_EQ(first.fitted_to(header).keeps_time(time), time < 1500);
    EXPECT_EQ(second.fitted_to(header).keeps_time(time), time >= 1500);
  }
  for (const char* text : {"50%/3", "20%-10%", "%", "10%/0", "5%-x"}) {
    EXPECT_THROW(Selection().set_times(text), Error) << text;
  }
}

}  // namespace
}  // namespace perflet::stacks
