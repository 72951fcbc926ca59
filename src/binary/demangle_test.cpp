#include "binary/demangle.h"

#include <gmock/gmock.h>

namespace perflet::binary {
namespace {

TEST(Demangle, Cpp) {
  EXPECT_EQ(demangle("_ZNK3net6Server6handleEi"), "net::Server::handle(int) const");
  EXPECT_EQ(demangle("_Z1fv.isra.0.cold"), "f() [clone .isra.0.cold]");
  EXPECT_EQ(demangle("_Z1fv.llvm.123"), "f()");
  EXPECT_EQ(demangle("_Znwm@@GLIBCXX_3.4"), "operator new(unsigned long)@@GLIBCXX_3.4");
}

TEST(Demangle, AsPerf) {
  EXPECT_EQ(demangle_as_perf("_Z1fv.isra.0.cold"), "f() [clone .isra.0] [clone .cold]");
  EXPECT_EQ(demangle_as_perf("_Znwm@@GLIBCXX_3.4"), "operator new(unsigned long)@@GLIBCXX_3.4");
  EXPECT_EQ(demangle_as_perf("_ZN3app5parse17h0123456789abcdefE.llvm.42"), "app::parse");
  EXPECT_EQ(demangle_as_perf("f"), "f");
}

TEST(Demangle, RustLegacy) {
  EXPECT_EQ(demangle("_ZN3app5parse17h0123456789abcdefE.llvm.42"), "app::parse");
  EXPECT_EQ(demangle("_ZN43_$LT$a..Bar$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE"),
            "<a::Bar as core::fmt::Debug>::fmt");
  EXPECT_EQ(demangle("_ZN1a8caf$ue9$17h0123456789abcdefE"), "a::café");
}

TEST(Demangle, RustV0) {
  EXPECT_EQ(demangle("_RNvCs1234_3app5parse.llvm.42"), "app::parse");
  EXPECT_EQ(demangle("_RNvMCs1234_1aNtB2_3Bar3new"), "<a::Bar>::new");
  EXPECT_EQ(demangle("_RINvC1a1fAhj4_FG_UKCRL0_eEuDNtB2_1Tp4ItemlEL_Kb1_E"),
            "a::f::<[u8; 4], for<'a> unsafe extern \"C\" fn(&'a str), dyn a::T<Item = i32>, true>");
}

TEST(Demangle, LeavesTheRestAlone) {
  for (const char* symbol : {"", "i", "main", "f.cold", "memcpy@GLIBC_2.2.5", "_Z", "_Reset",
                             "main.(*Server).handle", "_ZN99a17h0123456789abcdefE"}) {
    EXPECT_EQ(demangle(symbol), symbol);
  }
}

}  // namespace
}  // namespace perflet::binary
