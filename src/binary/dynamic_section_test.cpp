#include "binary/dynamic_section.h"

#include <gmock/gmock.h>

#include "base/files.h"

namespace perflet::binary {
namespace {

DynamicSection read(const std::string& path) {
  return DynamicSection::of(ElfFile::open(open_regular_file(path)).value());
}

TEST(DynamicSection, AProgramNeedsLibraries) {
  const DynamicSection dynamic = read("/proc/self/exe");
  EXPECT_EQ(dynamic.soname, "");
  EXPECT_THAT(dynamic.needed, testing::IsSupersetOf({"libc.so.6", "libelf.so.1"}));
}

TEST(DynamicSection, ALibraryHasAName) {
  EXPECT_EQ(read("/lib64/ld-linux-x86-64.so.2").soname, "ld-linux-x86-64.so.2");
}

}  // namespace
}  // namespace perflet::binary
