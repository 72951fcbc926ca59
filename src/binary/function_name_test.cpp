#include "binary/function_name.h"

#include <gmock/gmock.h>

namespace perflet::binary {
namespace {

using testing::ElementsAre;
using testing::Optional;

std::string name_of(std::string_view symbol) {
  return FunctionName::of_symbol(symbol).qualified;
}

TEST(FunctionName, SplitsASignature) {
  const FunctionName name = FunctionName::of_symbol("_ZNKR1S3runEPFviiESt4pairIiiE");
  EXPECT_EQ(name.qualified, "S::run");
  EXPECT_THAT(name.parameters, Optional(ElementsAre("void (*)(int, int)", "std::pair<int, int>")));
  EXPECT_TRUE(name.is_const);
  EXPECT_EQ(FunctionName::parse(name.text()), name);
}

TEST(FunctionName, LeavesOutResultsAndTags) {
  EXPECT_EQ(name_of("_Z3maxIiERKT_S2_S2_"), "max<int>");
  EXPECT_EQ(name_of("_Z4pickIiEPFvcET_"), "pick<int>");
  EXPECT_EQ(name_of("_Z3rowIiERA3_iv"), "row<int>");
  EXPECT_EQ(name_of("_Z3addIiEDTplfp_fp_ET_"), "add<int>");
  EXPECT_EQ(name_of("_ZN1S4nameB5cxx11Ev"), "S::name");
  EXPECT_EQ(name_of("_ZN12_GLOBAL__N_11fIiEEvv"), "(anonymous namespace)::f<int>");
}

TEST(FunctionName, KnowsOperators) {
  EXPECT_EQ(name_of("_ZN1SclEv"), "S::operator()");
  EXPECT_EQ(name_of("_ZN1SltERKS_"), "S::operator<");
  EXPECT_EQ(name_of("_ZN1SptEv"), "S::operator->");
  EXPECT_EQ(name_of("_ZlsIiEv1ST_"), "operator<< <int>");
  EXPECT_EQ(name_of("_Znam"), "operator new[]");
  EXPECT_EQ(name_of("_ZNK1ScvbEv"), "S::operator bool");
  EXPECT_EQ(name_of("_ZNK1ScvPFviEEv"), "S::operator void (*)(int)");
  EXPECT_EQ(name_of("_Zli2_ky"), "operator\"\" _k");
}

TEST(FunctionName, KeepsEnclosingFunctions) {
  EXPECT_EQ(name_of("_ZZ1fiENKUlvE_clEv"), "f(int)::{lambda()#1}::operator()");
  EXPECT_EQ(name_of("_ZZNK1S1fEvEN5Local1gEv"), "S::f() const::Local::g");
}

TEST(FunctionName, LeavesOutSuffixes) {
  for (const char* symbol : {"f", "f.isra.0", "f.constprop.1.cold", "f.part.0", "f.lto_priv.0",
                             "f.__uniq.123.llvm.456", "f@@V_1.2"}) {
    EXPECT_EQ(FunctionName::of_symbol(symbol), FunctionName{.qualified = "f"}) << symbol;
  }
  EXPECT_EQ(FunctionName::of_symbol("_Z1fi.isra.0").text(), "f(int)");
}

TEST(FunctionName, LeavesGoWhole) {
  for (const char* symbol :
       {"main.(*Server).handle", "net/http.(*conn).serve", "main.f.func1.2",
        "main.Map[go.shape.int]", "runtime.main.abi0", "main.init.0", "main.part", "main.T.cold"}) {
    EXPECT_EQ(FunctionName::of_symbol(symbol), FunctionName{.qualified = symbol});
    EXPECT_FALSE(is_fragment(symbol)) << symbol;
  }
}

TEST(FunctionName, KnowsFragments) {
  for (const char* symbol :
       {"f.cold", "f.part.0.isra.0", "_Z1fv.cold.1", "_ZThn8_N1S1fEv", "__pfx_vfs_read"}) {
    EXPECT_TRUE(is_fragment(symbol)) << symbol;
  }
  for (const char* symbol : {"f.isra.0", "_ZN1SD0Ev", "cold"}) {
    EXPECT_FALSE(is_fragment(symbol)) << symbol;
  }
}

}  // namespace
}  // namespace perflet::binary
