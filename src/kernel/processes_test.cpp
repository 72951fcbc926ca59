#include "kernel/processes.h"

#include <gmock/gmock.h>

namespace perflet::kernel {
namespace {

TEST(CodeMappings, AreTheExecutableOnesWithTheirWholePaths) {
  const auto mappings = parse_code_mappings(
      "1000-2000 r--p 00000000 fe:01 7     /bin/data\n"
      "2000-5000 r-xp 0000a000 fe:01 12    /my app/x (deleted)\n"
      "7000-8000 rwxs 00000000 00:00 0 \n");
  ASSERT_EQ(mappings.size(), 2);
  EXPECT_EQ(mappings[0].end, 0x5000);
  EXPECT_EQ(mappings[0].file_offset, 0xa000);
  EXPECT_EQ(mappings[0].device_major, 0xfe);
  EXPECT_EQ(mappings[0].inode, 12);
  EXPECT_EQ(mappings[0].path, "/my app/x (deleted)");
  EXPECT_TRUE(mappings[1].shared);
  EXPECT_EQ(mappings[1].path, "");
}

}  // namespace
}  // namespace perflet::kernel
