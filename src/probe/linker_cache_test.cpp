#include "probe/linker_cache.h"

#include <gmock/gmock.h>

#include "base/files.h"

namespace perflet::probe {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::FieldsAre;
using testing::IsEmpty;

TEST(LinkerCache, HasOneLibc) {
  const std::string cache = read_file("/etc/ld.so.cache");
  for (const std::string& content : {cache, "an older table" + cache}) {
    EXPECT_THAT(parse_linker_cache(bytes_of(content)),
                Contains(FieldsAre("libc.so.6", EndsWith("/libc.so.6"))).Times(1));
  }
}

TEST(LinkerCache, IsEmptyIfDamaged) {
  const std::string cache = read_file("/etc/ld.so.cache");
  for (const size_t size : {0, 22, 100}) {
    EXPECT_THAT(parse_linker_cache(bytes_of(cache).first(size)), IsEmpty());
  }
}

}  // namespace
}  // namespace perflet::probe
