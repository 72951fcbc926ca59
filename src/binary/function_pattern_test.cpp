#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "binary/function_name.h"

namespace perflet::binary {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

int closeness(std::string_view pattern, std::string_view name) {
  return FunctionPattern(pattern).match(FunctionName::parse(name));
}

bool matches(std::string_view pattern, std::string_view name) {
  return closeness(pattern, name) != FunctionPattern::no_match;
}

// The positions of the closest names.
std::vector<int> chosen(std::string_view pattern, const std::vector<std::string_view>& names) {
  int best = FunctionPattern::no_match + 1;
  for (const std::string_view name : names) best = std::max(best, closeness(pattern, name));

  std::vector<int> positions;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (closeness(pattern, names[i]) == best) positions.push_back(i);
  }
  return positions;
}

TEST(FunctionPattern, PrefersWholeNamesToTails) {
  EXPECT_THAT(chosen("f", {"a::f()", "f", "f<int>(int)", "(anonymous namespace)::f()"}),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(chosen("S::f", {"a::S::f()", "a::b::S<int>::f() const", "aS::f()", "f"}),
              ElementsAre(0, 1));
  EXPECT_THAT(chosen("::f", {"a::f()"}), ElementsAre());
  EXPECT_THAT(chosen("::f*", {"a::f()", "fg"}), ElementsAre(1));
}

TEST(FunctionPattern, ComparesTemplateArguments) {
  EXPECT_THAT(chosen("f<char *>", {"f<char>()", "f<char*>()", "f<char*, int>()", "f"}),
              ElementsAre(1));
  EXPECT_THAT(chosen("f<*>", {"f<char>()", "f<int, int>()", "f"}), ElementsAre(0, 1));
  EXPECT_THAT(chosen("f<1>", {"f<-1>()", "f<1>()", "f<12>()"}), ElementsAre(1));
  EXPECT_THAT(chosen("V<int>::p*", {"V<int, A<int> >::push()", "V<char>::push()"}), ElementsAre(0));
}

TEST(FunctionPattern, Globs) {
  EXPECT_THAT(chosen("handle*", {"handle_a", "S::handle_b()"}), ElementsAre(0));
  EXPECT_THAT(chosen("handle*", {"other", "S::handle_b()"}), ElementsAre(1));
  EXPECT_THAT(chosen("S::*", {"S::f()", "a::S<int>::T::g()", "aS::f()"}), ElementsAre(0, 1));
  EXPECT_THAT(chosen("*::operator[]", {"S::operator[](int)", "S::f()"}), ElementsAre(0));
  EXPECT_TRUE(matches("vfs_[rw]*", "vfs_read"));
  EXPECT_TRUE(FunctionPattern("vfs_rea?").is_glob());
}

TEST(FunctionPattern, PunctuationOfNamesIsNoGlob) {
  for (const char* name : {"main.(*Server).handle", "operator*", "S::operator[]", "operator new[]",
                           "max<char*>", "f(char*)", "main.Map[go.shape.int]"}) {
    EXPECT_FALSE(FunctionPattern(name).is_glob()) << name;
    EXPECT_TRUE(matches(name, name)) << name;
  }
  EXPECT_FALSE(matches("operator*", "operator*=(int)"));
  EXPECT_TRUE(matches("operator ()", "S::operator()(int)"));
  EXPECT_TRUE(matches("operator<<", "operator<< <int>(int)"));
}

TEST(FunctionPattern, Go) {
  for (const char* pattern :
       {"serve", "conn.serve", "(*conn).serve", "http.(*conn).serve", "net/http.*", "(*conn).s*"}) {
    EXPECT_TRUE(matches(pattern, "net/http.(*conn).serve")) << pattern;
  }
  EXPECT_THAT(chosen("T.f", {"main.(*T).f", "main.T.f", "main.T.f.func1"}), ElementsAre(1));
  EXPECT_THAT(chosen("(*T).f", {"main.(*T).f", "main.T.f"}), ElementsAre(0));
  EXPECT_TRUE(matches("List.Push", "main.(*List[go.shape.int]).Push"));
  EXPECT_TRUE(matches("Map[int]", "main.Map[int]"));
}

TEST(FunctionPattern, Rust) {
  const std::vector<std::string_view> names{"<a::Bar as core::fmt::Debug>::fmt",
                                            "b::<impl core::fmt::Display for a::Bar<T>>::fmt",
                                            "<a::Bar>::new", "a::parse::<u8>"};
  EXPECT_THAT(chosen("Bar::fmt", names), ElementsAre(0, 1));
  EXPECT_THAT(chosen("<Bar as Display>::fmt", names), ElementsAre(1));
  EXPECT_THAT(chosen("a::Bar::new", names), ElementsAre(2));
  EXPECT_THAT(chosen("Bar::*", names), ElementsAre(0, 1, 2));
  EXPECT_THAT(chosen("parse", names), ElementsAre(3));
}

TEST(FunctionPattern, ForgivesTheSpellingOfTypes) {
  const std::vector<std::pair<std::string, std::string>> alike{
      {"const Request &, int", "net::Request const&, int"},
      {"const struct request* req, const int n", "request const*, int"},
      {"std::string",
       "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"},
      {"string_view", "std::basic_string_view<char, std::char_traits<char> >"},
      {"unsigned, size_t, std::int32_t", "unsigned int, unsigned long, int"},
      {"uint64_t", "size_t"},
      {"unsigned long", "long unsigned int"},
      {"vector<int>&&, map", "std::vector<int, std::allocator<int> >&&, std::map<int, int>"},
      {"void(*)(const char*)", "void (*)(char const*)"},
      {"Key", "(anonymous namespace)::Key"},
      {"const char*, ...", "char const*, ..."},
      {"void", ""}};
  for (const auto& [typed, actual] : alike) {
    EXPECT_TRUE(matches("f(" + typed + ")", "f(" + actual + ")")) << typed;
  }
}

TEST(FunctionPattern, SignatureSelectsAnOverload) {
  const std::vector<std::string_view> names{"f(R&)",  "f(R const&)", "f(R&) const", "f(R&&)",
                                            "f(int)", "f(long)",     "f()",         "f"};
  EXPECT_THAT(chosen("f(R&)", names), ElementsAre(0));
  EXPECT_THAT(chosen("f(const R&)", names), ElementsAre(1));
  EXPECT_THAT(chosen("f(R&) const", names), ElementsAre(2));
  EXPECT_THAT(chosen("f(R&&)", names), ElementsAre(3));
  EXPECT_THAT(chosen("f(int) const", names), ElementsAre(4));
  EXPECT_THAT(chosen("f()", names), ElementsAre(6));
  EXPECT_THAT(chosen("f(char)", names), ElementsAre(7));
}

TEST(FunctionPattern, Clues) {
  const auto clue = [](std::string_view text) { return FunctionPattern(text).clue(); };
  EXPECT_THAT(clue("LongServer::handle<int>(Request)"), FieldsAre("handle", true, true));
  EXPECT_THAT(clue("vfs_*"), FieldsAre("vfs_", true, false));
  EXPECT_THAT(clue("*[abcdefgh]read"), FieldsAre("read", false, true));
  EXPECT_THAT(clue("main.(*Server).run"), FieldsAre("Server", true, true));
  EXPECT_THAT(clue("S::operator bool"), FieldsAre("S", true, true));
  EXPECT_THAT(clue("std::ostream::put"), FieldsAre("put", true, true));
  EXPECT_EQ(clue("operator()").word, "");
}

TEST(FunctionPattern, Identifiers) {
  const std::map<std::string, std::string> identifiers{{"Server::handle(int)", "handle"},
                                                       {"vfs_*", "vfs"},
                                                       {"main.(*S).run", "run"},
                                                       {"~Foo", "Foo"},
                                                       {"operator()", "operator"},
                                                       {"*", "probe"},
                                                       {"", "probe"},
                                                       {"__f_", "__f_"},
                                                       {"max<int>", "max"}};
  for (const auto& [text, identifier] : identifiers) {
    EXPECT_EQ(FunctionPattern(text).identifier(), identifier);
  }
}

TEST(FunctionPattern, TakesAnyText) {
  const auto piece =
      rc::gen::element<std::string>("a", "::", "<", ">", "(", ")", "[", "]", "*", " ", ".", ",",
                                    "operator", "const", "impl ", " as ", "[abi:");
  EXPECT_TRUE(rc::check([&] {
    std::string text;
    for (const std::string& next : *rc::gen::container<std::vector<std::string>>(piece)) {
      text += next;
    }
    closeness(text, text);
    RC_ASSERT(!FunctionPattern(text).identifier().empty());
  }));
}

}  // namespace
}  // namespace perflet::binary
