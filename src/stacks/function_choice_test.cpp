#include "stacks/function_choice.h"

#include <gmock/gmock.h>

namespace perflet::stacks {
namespace {

TEST(FunctionChoice, TiersAreLeftOut) {
  EXPECT_EQ(without_tier("LazyCompile:*parse app.js:4"), "parse app.js:4");
  EXPECT_EQ(without_tier("JS:~ app.js:1:1"), "app.js:1:1");
  EXPECT_EQ(without_tier("JS:*'open a.js:1"), "open a.js:1");
  EXPECT_EQ(without_tier("JS:o+open a.js:1"), "open a.js:1");
  for (const char* name :
       {"JS:^", "JS:open", "RegExp:*a", "py::f:/a.py", "Function::~Function()"}) {
    EXPECT_EQ(without_tier(name), name);
  }
}

TEST(FunctionChoice, WordsAndGlobs) {
  constexpr std::string_view name = "net::Server::handle(Request const&) const";
  for (const char* wanted : {"handle", "Server", "Server::handle", "net::*", "*dle"}) {
    EXPECT_TRUE(names_function(wanted, name)) << wanted;
  }
  for (const char* wanted : {"hand", "erver", "Request", "const", "Server*"}) {
    EXPECT_FALSE(names_function(wanted, name)) << wanted;
  }
  EXPECT_TRUE(names_function("parse", "py::parse:/app.py"));
}

}  // namespace
}  // namespace perflet::stacks
