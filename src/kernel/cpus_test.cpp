#include "kernel/cpus.h"

#include <gmock/gmock.h>

namespace perflet::kernel {
namespace {

TEST(CpuList, IsSortedWithoutRepeats) {
  EXPECT_EQ(parse_cpu_list("8,0-2,1\n"), std::vector({0, 1, 2, 8}));
}

TEST(CpuList, RefusesNonsense) {
  for (const char* text : {"", "3-1", "-1", "1-", "x", "0-99999"}) {
    EXPECT_EQ(parse_cpu_list(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace perflet::kernel
