#include "base/utf8.h"

#include <gmock/gmock.h>

namespace perflet {
namespace {

TEST(Printable, KeepsOrdinaryText) {
  EXPECT_EQ(printable("operator<< é 函数 🔥"), "operator<< é 函数 🔥");
}

TEST(Printable, SpellsOutControlsAndLineEnds) {
  EXPECT_EQ(printable("a\n\t\x1b[\x7f"), R"(a\x0a\x09\x1b[\x7f)");
  EXPECT_EQ(printable("\u009b\u2028"), R"(\xc2\x9b\xe2\x80\xa8)");
}

TEST(Printable, SpellsOutWhatIsNoCharacter) {
  EXPECT_EQ(printable("\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbfé\xc3"),
            R"(\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbfé\xc3)");
}

}  // namespace
}  // namespace perflet
