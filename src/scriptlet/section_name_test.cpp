#include "scriptlet/section_name.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace perflet::scriptlet {
namespace {

TEST(SectionName, NamesTracepointsInEitherStyle) {
  for (const char* text : {"sched:sched_*", "tp/sched/sched_*", "tracepoint/sched/sched_*"}) {
    EXPECT_EQ(SectionName::parse(text).tracepoints, "sched:sched_*");
  }
}

TEST(SectionName, TermsComeFirst) {
  EXPECT_TRUE(SectionName::parse("scope=all; sched:sched_waking").for_every_task);
  EXPECT_FALSE(SectionName::parse("scope=all;scope=recorded;a:b").for_every_task);
}

TEST(SectionName, NamesProbesInEitherStyle) {
  for (const char* text : {"func=f", "kprobe/f", "exec=/bin/a;f", "scope=all;f x"}) {
    EXPECT_EQ(SectionName::parse(text).probe->function, "f");
  }
}

TEST(SectionName, NamesASamplingEvent) {
  const auto event = SectionName::parse("sample:cpu/event=0x3c,freq=99/u").sampled;
  EXPECT_EQ(event.value_or(kernel::EventRequest{}).frequency, 99);

  for (const char* text : {"sample:", "sample:a,b", "sample:{a}", "sample:sched:sched_switch",
                           "sample:cycles:S", "scope=all;sample:cycles"}) {
    EXPECT_THROW(SectionName::parse(text), Error) << text;
  }
}

TEST(SectionName, ExclamationMarkAttachesNothing) {
  EXPECT_FALSE(SectionName::parse("!anything").attached);
}

TEST(SectionName, RefusesTheRest) {
  for (const char* text : {"", "sched", "a:b:c", "scope=some;a:b", "speed=9;a:b", "xdp/x:y"}) {
    EXPECT_THROW(SectionName::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace perflet::scriptlet
