#include "probe/glob_automaton.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/text.h"

namespace perflet::probe {
namespace {

bool accepts(std::string_view glob, std::string_view text) {
  const GlobAutomaton automaton = GlobAutomaton::of(glob);
  u64 states = 1;
  for (const u8 byte : text) {
    states = (states << 1 & automaton.entered_by[byte]) | (states & automaton.staying);
  }
  return (states & automaton.accepting) != 0;
}

// Short, so that a fair share of the texts match.
std::string few_of(const std::vector<std::string>& pieces) {
  std::string text;
  for (int count = *rc::gen::inRange(0, 7); count > 0; --count) text += *rc::gen::elementOf(pieces);
  return text;
}

TEST(GlobAutomaton, AgreesWithFnmatch) {
  EXPECT_TRUE(rc::check([] {
    const std::string glob =
        few_of({"*", "*", "*", "?", "a", "b", "/", "]", "\\*", "\\\\", "\xe9", "[a-c]", "[!a]",
                "[^b]", "[]a]", "[!]]", "[*\\]]", "[[:digit:]a]"});
    for (int i = 0; i < 30; ++i) {
      const std::string text = few_of({"a", "a", "b", "c", "1", "/", "]", "*", "\\", "\xe9"});
      RC_ASSERT(accepts(glob, text) == glob_matches(glob, text));
    }
  }));
}

TEST(GlobAutomaton, HasRoomFor63Items) {
  const std::string longest(63, 'a');
  EXPECT_TRUE(accepts("*" + longest + "*", "b" + longest + "b"));
  EXPECT_FALSE(accepts(longest, longest + "a"));
  EXPECT_THROW(GlobAutomaton::of(longest + "?"), Error);
}

TEST(GlobAutomaton, RefusesUnfinishedItems) {
  for (const char* glob : {"a\\", "[a", "[]", "[!]", "[a\\]"}) {
    EXPECT_THROW(GlobAutomaton::of(glob), Error) << glob;
  }
}

}  // namespace
}  // namespace perflet::probe
