#include "probe/filter.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/text.h"

namespace perflet::probe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum Field::Kind;

std::string source_of(std::string_view filter) {
  const std::vector<Field> fields{{"fd", signed_integer, 4},
                                  {"len", unsigned_integer, 8},
                                  {"retval", signed_integer, 8},
                                  {"this", hexadecimal, 8},
                                  {"s", unsigned_integer, 1},
                                  {"long", signed_integer, 2},
                                  {"path", text},
                                  {"other", text},
                                  {"ratio", real, 4},
                                  {"weight", real, 8}};
  return filter_source(filter, fields, [](const std::string& name) -> std::optional<s64> {
    if (name == "State::Closed") return 3;
    return name == "failed" ? std::optional(-1) : std::nullopt;
  });
}

std::string translated(std::string_view filter) {
  const std::string source = source_of(filter);
  return std::string(cut(cut(source, "#line 1 \"--filter\"\n").second, "\n").first);
}

TEST(Filter, StaysCloseToWhatWasTyped) {
  EXPECT_EQ(translated(" fd==-1 ||\n($retval == -ENOENT)"), "$fd==-1 || ($retval == -ENOENT)");
  EXPECT_EQ(translated("(u8)long & 0x1e+010UL ? !~this : 'a'"),
            "(u8)$long & 0x1e+010UL ? !~$this : 'a'");
  EXPECT_EQ(translated("bpf_get_prandom_u32() % 2"), "bpf_get_prandom_u32() % 2");
}

TEST(Filter, FieldsHaveTheirTypes) {
  const std::string source = source_of("1");
  for (const char* value : {"(s32)perflet_arg(fd)", "(u64)perflet_arg(this)", "(u8)perflet_arg(s)",
                            "perflet_str(path)"}) {
    EXPECT_THAT(source, HasSubstr(value));
  }
}

TEST(Filter, Enumerators) {
  EXPECT_EQ(translated("fd == State::Closed || fd == -failed"), "$fd == 3 || $fd == -(-1)");
}

TEST(Filter, TimesAreExactNanoseconds) {
  EXPECT_EQ(translated("1ms, 1.1us, .5 s, 10ns, 1e6, 2.50e+1, 1e-3s, 0.0s"),
            "1000000L, 1100L, 500000000L, 10L, 1000000L, 25L, 1000000L, 0L");
  EXPECT_EQ(translated("s > 2s"), "$s > 2000000000L");
}

TEST(Filter, Text) {
  EXPECT_EQ(translated(R"("a\"\n" != path)"), R"((!perflet_equal($path, "a\"\012")))");
  EXPECT_EQ(translated("path == 'a' && path == other"),
            R"((perflet_equal($path, "a")) && (same_text($path, $other)))");
  EXPECT_EQ(translated(R"(path ~ '*.h' || other !~ "\*")"),
            "(matches($path, &glob_0)) || (!matches($other, &glob_1))");
  EXPECT_EQ(translated(R"(path[len - 1] == '\0')"), R"(character_at($path, $len - 1) == '\000')");
}

TEST(Filter, RealsAreComparedByRank) {
  EXPECT_EQ(translated("ratio > -2.5"),
            "(!is_nan($ratio, 32) && rank($ratio, 32) > rank(0xc0200000, 32))");
  EXPECT_EQ(translated("1 != weight"), "(rank(0x3ff0000000000000, 64) != rank($weight, 64))");
}

TEST(Filter, FindsTheNamesUsedAsText) {
  EXPECT_THAT(names_used_as_text(
                  R"(a == "x" && 'yz' != $b && c ~ '*' && d[0] == e && f == 'x' && a != "")"),
              ElementsAre("a", "b", "c", "d"));
}

TEST(Filter, ExplainsMistakes) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {" ", "is empty"},
      {"fd = 1", "`==` compares"},
      {"fd >", "nothing follows `>`"},
      {"(fd", "a `)` is missing"},
      {"fd) || (1", "unmatched `)`"},
      {"fd; 1", "unexpected `;`"},
      {"fd\n#error", "unexpected `#error`"},
      {"%:error", "unexpected `%:`"},
      {"fd // why", "unexpected `//`"},
      {"path == \"a\\\"", "lacks its closing quote"},
      {"lem > 1", "did you mean `len`?"},
      {"any_unread", "it has `fd`, `len`, "},
      {"fd == State::Shut", "no enumerator `State::Shut`"},
      {"req->len > 1", "by its last member"},
      {"r.len > 1", "by its last member"},
      {"len > 1.5", "`1.5` is not an integer"},
      {"len > 1.5ns", "is not an integer"},
      {"len / 2.0", "is not an integer"},
      {"len > 4k", "`4k` is not a number"},
      {"len > 1e30", "too large"},
      {"len > 99999999999999999999", "not a 64-bit integer"},
      {"len == \"a\"", "`len` is a number, not text"},
      {"len ~ 1", "`len` is a number, not text"},
      {"path == len", "`len` is a number, not text"},
      {"path == 1", "`path` is text"},
      {"!path == \"a\"", "`path` is text"},
      {"\"a\" == len", "\"a\" is text"},
      {"path < \"a\"", "no order"},
      {"path ~ other", "needs a quoted glob"},
      {"path == \"a\\0\"", "cannot hold a NUL"},
      {"path == '" + std::string(1024, 'a') + "'", "first 1023 bytes"},
      {"ratio > weight", "`ratio` is floating point"},
      {"ratio > 1 + 1", "`ratio` is floating point"},
      {"2 - 1 < ratio", "`ratio` is floating point"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { source_of(mistake.first); },
                testing::Throws<Error>(
                    testing::AllOf(testing::Property(&Error::what, HasSubstr(mistake.second)),
                                   testing::Property(&Error::exit_status, 2))))
        << mistake.first;
  }
}

}  // namespace
}  // namespace perflet::probe
