#include "kernel/event_syntax.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace perflet::kernel {
namespace {

using Kind = EventRequest::Kind;
using testing::HasSubstr;

std::vector<EventRequest> parse(std::string_view text, std::string_view file = "") {
  return parse_events(text, [&](const std::string& path) { return path == file; });
}

auto refuses(const char* phrase) {
  return testing::ThrowsMessage<Error>(HasSubstr(phrase));
}

TEST(EventSyntax, AProbeEndsAtACommaOutsideBrackets) {
  const auto events = parse("cycles/name=a;b/, exec=./a,b;f(int, long) v[1] , cpu-clock");
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[0].label, "a;b");
  EXPECT_EQ(events[1].kind, Kind::probe);
  EXPECT_EQ(events[1].name, "exec=./a,b;f(int, long) v[1]");
}

TEST(EventSyntax, ProbesNeedNoName) {
  for (const char* text :
       {"f x", "f%return", "f+4", "f:3", "f@a.c", "a.c:12", "fs/a.c:12 x", "0xff", "kprobe/f"}) {
    EXPECT_EQ(parse(text, "a.c")[0].kind, Kind::probe) << text;
  }
}

TEST(EventSyntax, ColonStartsModifiersOrATracepoint) {
  const auto events = parse("cycles:upp, sched:sched_*,sched:sched_switch:k");
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[0].kind, Kind::named);
  EXPECT_TRUE(events[0].user);
  EXPECT_EQ(events[0].precision, 2);
  EXPECT_EQ(events[1].kind, Kind::tracepoint);
  EXPECT_EQ(events[1].name, "sched:sched_*");
  EXPECT_EQ(events[2].suffix, ":k");
}

TEST(EventSyntax, TermsHoldCommas) {
  const auto events = parse("cpu-clock/period=0x10,name='a,b/c',no-inherit/u,faults//");
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].period, 16);
  EXPECT_EQ(events[0].label, "a,b/c");
  EXPECT_EQ(events[0].inherit, false);
  EXPECT_TRUE(events[0].user);
  EXPECT_EQ(events[1].name, "faults");
}

TEST(EventSyntax, TheFileSystemSettlesWhereAPathEnds) {
  const auto events = parse("cs,v1.c/a,b:c.bpf.c/period=2/,faults", "v1.c/a,b:c.bpf.c");
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[1].kind, Kind::scriptlet);
  EXPECT_EQ(events[1].name, "v1.c/a,b:c.bpf.c");
  EXPECT_EQ(events[1].period, 2);
}

TEST(EventSyntax, ALabelIsNotAPath) {
  EXPECT_EQ(parse("cs/name=x.c/")[0].kind, Kind::named);
}

TEST(EventSyntax, RefusesByName) {
  EXPECT_THAT([] { parse("cycles:S"); }, refuses("modifier `S`"));
  EXPECT_THAT([] { parse("cycles:pppp"); }, refuses("highest precision"));
  EXPECT_THAT([] { parse("cycles/aux-output/"); }, refuses("term `aux-output`"));
  EXPECT_THAT([] { parse("cycles/period=0/"); }, refuses("positive number"));
  EXPECT_THAT([] { parse("cycles/period=1"); }, refuses("closing `/`"));
  EXPECT_THAT([] { parse("{cycles,cs}"); }, refuses("groups"));
  EXPECT_THAT([] { parse("cycles,"); }, refuses("missing"));
}

}  // namespace
}  // namespace perflet::kernel
