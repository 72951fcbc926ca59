#include "probe/spec.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace perflet::probe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> arguments_in(std::string_view text) {
  std::vector<std::string> all;
  for (const Argument& argument : Spec::parse(text).arguments) {
    all.push_back(formatted("{}|{}|{}", argument.name, argument.expression, argument.cast));
  }
  return all;
}

TEST(Spec, Terms) {
  const Spec spec = Spec::parse(" exec = /my app/srv ; inlines=no;force=yes; big = handle");
  EXPECT_EQ(spec.executable, "/my app/srv");
  EXPECT_FALSE(spec.with_inlined);
  EXPECT_TRUE(spec.may_rename);
  EXPECT_EQ(spec.name, "big");
  EXPECT_EQ(spec.function, "handle");
  EXPECT_EQ(Spec::parse("exec=a;module=/lib/snd-hda.ko.xz;f").module, "snd_hda");
}

TEST(Spec, Points) {
  EXPECT_EQ(Spec::parse("f+0x10").offset, 16);
  EXPECT_EQ(Spec::parse("ns::f@a/b.cc:3").function, "ns::f");
  EXPECT_EQ(Spec::parse("ns::f@a/b.cc:3").file, "a/b.cc");
  EXPECT_EQ(Spec::parse("ns::f:3@a/b.cc").line, 3);
  EXPECT_EQ(Spec::parse("b.c:120").file, "b.c");
  EXPECT_EQ(Spec::parse("main.run:2").function, "main.run");
  EXPECT_EQ(Spec::parse("0x4011d6").address, 0x4011d6);
  EXPECT_EQ(Spec::parse("exec=a;sdt_libc:setjmp").marker, "libc:setjmp");
  EXPECT_EQ(Spec::parse("exec=a;%setjmp").marker, "*:setjmp");
}

TEST(Spec, NamesOfCpp) {
  for (const std::string name :
       {"f(const A&, std::map<int, int>) const", "A::operator<", "A::operator==", "A::operator()",
        "A::operator->", "operator new[]", "operator+", "<a::B as c::D>::f", "main.(*S).run"}) {
    const Spec spec = Spec::parse("exec=a;" + name + "%call x");
    EXPECT_EQ(spec.function, name);
    EXPECT_EQ(spec.moment, Moment::whole_call);
    EXPECT_EQ(spec.arguments.size(), 1) << name;
  }
}

TEST(Spec, EventNames) {
  EXPECT_EQ(Spec::parse("perf_bpf_probe:x=f%return").event_name(), "x__return");
  EXPECT_EQ(Spec::parse("exec=a;Server::handle(int)%call").event_name(), "handle");
  EXPECT_EQ(Spec::parse("src/my-file.c:12").event_name(), "my_file_L12");
}

TEST(Spec, Arguments) {
  EXPECT_THAT(arguments_in(
                  "f a->len  n=b.c[2]:s8 %di $retval ns::limit p:ustring@user ((struct r*)p)->len"),
              ElementsAre("len|a->len|", "n|b.c[2]|s8", "di|%di|", "retval|$retval|",
                          "limit|ns::limit|", "p|p|ustring", "len_2|((struct r*)p)->len|"));
}

TEST(Spec, LibbpfsSpellings) {
  const Spec spec = Spec::parse("uretprobe//bin/bash:readline");
  EXPECT_EQ(spec.executable, "/bin/bash");
  EXPECT_EQ(spec.event_name(), "readline__return");
  EXPECT_EQ(Spec::parse("ksyscall/openat").function, "__x64_sys_openat");
  EXPECT_EQ(Spec::parse("usdt/libc.so.6:libc:setjmp").marker, "libc:setjmp");
}

TEST(Spec, Mistakes) {
  for (const auto& [text, words] : std::initializer_list<std::pair<std::string, std::string>>{
           {"exec=a;", "names no function"},
           {"exe=a;f", "unknown term"},
           {"inlines=maybe;f", "yes or no"},
           {"f+4%return", "exclude"},
           {"f%ret", "no `%ret`"},
           {"my:x=f", "group"},
           {"a-b=f", "identifier"},
           {"kprobe", "what to probe"},
           {"%a:b", "exec="},
           {"scope=all;exec=a;f", "every process"},
           {"f x=", "names nothing"}}) {
    EXPECT_THAT([&text = text] { Spec::parse(text); }, ThrowsMessage<Error>(HasSubstr(words)))
        << text;
  }
}

}  // namespace
}  // namespace perflet::probe
