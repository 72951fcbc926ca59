#include "scriptlet/dependencies.h"

#include <gmock/gmock.h>

namespace perflet::scriptlet {
namespace {

using testing::ElementsAre;

TEST(Dependencies, MakeRulesAreUnescaped) {
  EXPECT_THAT(parse_make_rule("object: a\\ b.c \\\n  /x/$$y\\#z.h c:d.h\n"),
              ElementsAre("a b.c", "/x/$y#z.h", "c:d.h"));
}

TEST(Dependencies, FoldersAreJoinedOrSeparate) {
  const std::vector<std::string> flags{"-O2", "-Ia", "-I", "b", "-isystem/c", "-iquote", "d"};
  EXPECT_THAT(include_folders(flags), ElementsAre("a", "b", "/c", "d"));
}

}  // namespace
}  // namespace perflet::scriptlet
