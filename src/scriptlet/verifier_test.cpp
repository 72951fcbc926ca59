#include "scriptlet/verifier.h"

#include <gmock/gmock.h>

namespace perflet::scriptlet {
namespace {

using testing::StartsWith;

TEST(Rejection, BlamesTheLastInstructionAndNotTheStatesBeforeIt) {
  const auto rejection = Rejection::from_log(
      "5: (85) call bpf_map_lookup_elem#1 ; R0=map_value_or_null(id=1)\n"
      "; return value[9];\n"
      "7: (61) r0 = *(u32 *)(r0 +36)\n"
      " R0=map_value(off=0) R6=map_value_or_null(id=2)\n"
      "invalid access to map value, value_size=4 off=36 size=4\n"
      "processed 7 insns (limit 1000000)\n",
      false);
  EXPECT_EQ(rejection.instruction, 7);
  EXPECT_EQ(rejection.verdict, "invalid access to map value, value_size=4 off=36 size=4");
  EXPECT_THAT(std::string(rejection.cause), StartsWith("out-of-range"));
}

TEST(Rejection, ALoopFoundBeforeTheWalkHasItsPlace) {
  EXPECT_EQ(Rejection::from_log("back-edge from insn 9 to 4\n", false).instruction, 9);
}

TEST(Rejection, ACutLogMeansALoop) {
  const auto rejection = Rejection::from_log("3: (07) r1 += 1\n4: (5", true);
  EXPECT_THAT(std::string(rejection.cause), StartsWith("unbounded loop"));
}

TEST(Rejection, AnUnknownVerdictIsPassedOn) {
  const auto rejection = Rejection::from_log("1: (95) exit\nsomething new\n", false);
  EXPECT_EQ(rejection.verdict, "something new");
  EXPECT_EQ(rejection.cause, "");
}

}  // namespace
}  // namespace perflet::scriptlet
