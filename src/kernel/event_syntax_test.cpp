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

TEST(EventSyntax, APmuKeepsItsOwnTerms) {
  const auto events = parse("cpu/mem-loads,ldlat=30,period=7/pp,r1a8:u");
  ASSERT_EQ(events.size(), 2);
  ASSERT_EQ(events[0].pmu_terms.size(), 2);
  EXPECT_EQ(events[0].pmu_terms[0].key, "mem-loads");
  EXPECT_EQ(events[0].pmu_terms[1].value, "30");
  EXPECT_EQ(events[0].period, 7);
  EXPECT_EQ(events[1].kind, Kind::named);
}

TEST(EventSyntax, AGroupsModifiersAddToThoseOfItsEvents) {
  const auto events = parse("cs, mine{cycles:kp, cpu/inv,name='}'/, a:b_c}:up, {faults}");
  ASSERT_EQ(events.size(), 5);
  EXPECT_FALSE(events[0].group_name || events[0].is_member);
  EXPECT_EQ(events[1].group_name, "mine");
  EXPECT_TRUE(events[1].user && events[1].kernel);
  EXPECT_EQ(events[1].precision, 2);
  EXPECT_TRUE(events[2].is_member && events[2].user && !events[2].kernel);
  EXPECT_EQ(events[2].label, "}");
  EXPECT_EQ(events[3].kind, Kind::tracepoint);
  EXPECT_EQ(events[4].group_name, "");
}

TEST(EventSyntax, RefusesBadGroups) {
  EXPECT_THAT([] { parse("{cycles,cs"); }, refuses("closing `}`"));
  EXPECT_THAT([] { parse("cycles,cs}"); }, refuses("closes no group"));
  EXPECT_THAT([] { parse("{}"); }, refuses("missing"));
  EXPECT_THAT([] { parse("{cs,{faults}}"); }, refuses("cannot hold another"));
  EXPECT_THAT([] { parse("{cs,a.c}"); }, refuses("scriptlet or a probe"));
  EXPECT_THAT([] { parse("{cs,faults:S}"); }, refuses("not on `faults`"));
  EXPECT_THAT([] { parse("{cs,faults/period=2/}:S"); }, refuses("only the leader samples"));
}

TEST(EventSyntax, RefusesByName) {
  EXPECT_THAT([] { parse("cycles:W"); }, refuses("modifier `W`"));
  EXPECT_THAT([] { parse("cycles:pppp"); }, refuses("highest precision"));
  EXPECT_THAT([] { parse("cycles/aux-output/"); }, refuses("term `aux-output`"));
  EXPECT_THAT([] { parse("cycles/period=0/"); }, refuses("positive number"));
  EXPECT_THAT([] { parse("cycles/period=1"); }, refuses("closing `/`"));
  EXPECT_THAT([] { parse("cpu/percore/"); }, refuses("term `percore`"));
  EXPECT_THAT([] { parse("cpu/event=/"); }, refuses("`event` needs a value"));
  EXPECT_THAT([] { parse("cpu/,inv/"); }, refuses("has no name"));
  EXPECT_THAT([] { parse("cs/call-graph=yes/"); }, refuses("not `yes`"));
  EXPECT_THAT([] { parse("mem:0x1000:w"); }, refuses("breakpoints"));
  EXPECT_THAT([] { parse("cycles,"); }, refuses("missing"));
}

}  // namespace
}  // namespace perflet::kernel
