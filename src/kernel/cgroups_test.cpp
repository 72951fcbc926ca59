#include "kernel/cgroups.h"

#include <gtest/gtest.h>

namespace perflet::kernel {
namespace {

TEST(Cgroups, TheOldControllerComesFirst) {
  const std::string mounts = "none /v2 cgroup2 rw 0 0\nnone /cpu cgroup rw,cpu 0 0\n";
  EXPECT_EQ(cgroup_root_in(mounts), "/v2");
  EXPECT_EQ(cgroup_root_in(mounts + "none /v1 cgroup rw,perf_event 0 0\n"), "/v1");
  EXPECT_EQ(cgroup_root_in("proc /proc proc rw 0 0\n"), "");
}

}  // namespace
}  // namespace perflet::kernel
