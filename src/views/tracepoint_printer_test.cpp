#include "views/tracepoint_printer.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/format.h"
#include "views/traceevent.h"

namespace perflet::views {
namespace {

struct Data {
  u16 common_type = 1;
  s16 small = 0;
  s32 number = 0;
  u64 word = 0;
  std::array<u32, 2> pair{};
  std::array<char, 8> comm{"sh"};
  u32 path = 4 << 16 | 36;
  std::array<char, 4> dynamic{"/a"};
};

std::string format_with(std::string_view print_format) {
  return formatted(
      "name: test\nID: 1\nformat:\n"
      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
      "\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"
      "\tfield:int number;\toffset:4;\tsize:4;\tsigned:1;\n"
      "\tfield:unsigned long word;\toffset:8;\tsize:8;\tsigned:0;\n"
      "\tfield:u32 pair[2];\toffset:16;\tsize:8;\tsigned:0;\n"
      "\tfield:char comm[8];\toffset:24;\tsize:8;\tsigned:0;\n"
      "\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;\n\n"
      "print fmt: {}\n",
      print_format);
}

Bytes bytes_of(const Data& data) {
  return std::as_bytes(std::span(&data, 1));
}

std::string printed(std::string_view print_format, Bytes raw, ByteOrder order = ByteOrder::native) {
  TracepointPrinters printers({.systems = {{"test", {format_with(print_format)}}}}, order);
  TextBuffer out;
  printers.find(1)->print(raw, out);
  return std::string(out.text());
}

class CompiledForm : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(
    , CompiledForm,
    testing::Values(
        R"("%d %u %hd %hhu %ld %llu %zx", REC->number, REC->number, REC->small, REC->small, REC->word, REC->word, REC->word)",
        R"("%5d|%-5d|%05d|%08lx|%#x|%#010lx|%03o|%#o", REC->number, REC->number, REC->number, REC->word, REC->number, REC->word, REC->small, REC->number)",
        R"("\"%s\" %-6s|%6s| 100%% %p %pS", REC->comm, REC->comm, __get_str(path), REC->word, REC->word)",
        R"("%d,%d %lu", (unsigned int)(REC->word >> 20), (u8)REC->number, (REC->word + 3) * 2 % 7)",
        R"("%d %d %d %d", !REC->number, ~REC->small & 7, REC->pair[1], REC->word > 4 && REC->small ? 5 : 6)",
        R"("%s", __print_symbolic(REC->number, { 0, "ZERO" }, { 1 << 2, "FOUR" }, { -1, "LAST" }))",
        R"("%s", REC->word ? __print_flags(REC->word, "|", { 3, "BOTH" }, { 1, "A" }, { 4, "C" }) : "none")",
        R"("%u", __get_dynamic_array_len(path))"));

TEST_P(CompiledForm, PrintsWhatLibtraceeventDoes) {
  const std::unique_ptr<tep_handle, decltype(&tep_free)> library(tep_alloc(), tep_free);
  tep_set_long_size(library.get(), sizeof(long));
  const std::string text = format_with(GetParam());
  tep_event* event = nullptr;
  tep_parse_format(library.get(), &event, text.data(), text.size(), "test");
  const auto compiled = CompiledFormat::compile(*event);
  const auto reference = LibraryFormat::prepare(*event);
  ASSERT_TRUE(compiled && reference);

  EXPECT_TRUE(rc::check([&](s16 small, s32 number, u64 word, u32 element) {
    const Data data{.small = small, .number = number, .word = word, .pair = {0, element}};
    TextBuffer fast;
    TextBuffer slow;
    compiled->print(bytes_of(data), {}, fast);
    reference->print(bytes_of(data), slow);
    RC_ASSERT(std::string(fast.text()) == std::string(slow.text()));
  }));
}

TEST(TracepointPrinter, LeavesRareFormsToTheLibrary) {
  EXPECT_EQ(printed(R"("%s", __print_hex(REC->comm, REC->number))", bytes_of({.number = 2})),
            "73 68");
}

TEST(TracepointPrinter, LooksUpTheKernelsConstantStrings) {
  TracepointPrinters printers({.systems = {{"test", {format_with(R"("<%s>", REC->word)")}}},
                               .printk_formats = "0x1 : \"\"\n0x2 : \"Start\\n\"\n0x3 :\n"},
                              ByteOrder::native);
  TextBuffer out;
  for (const u64 address : {1, 2, 3}) printers.find(1)->print(bytes_of({.word = address}), out);
  EXPECT_EQ(out.text(), "<><Start><3>");
}

TEST(TracepointPrinter, ListsTheFieldsOfAFormatThatCannotBeParsed) {
  EXPECT_EQ(printed(R"("%s", __no_such_helper(path, 1))", bytes_of({.number = -3, .word = 255})),
            "[FAILED TO PARSE] small= 0 number=-3 word=0xff "
            "pair=ARRAY[00, 00, 00, 00, 00, 00, 00, 00] comm=sh path=/a");
}

TEST(TracepointPrinter, KeepsDataFromTheLibraryThatWouldCrashIt) {
  const auto is_list = testing::StartsWith("[FAILED TO PARSE]");
  EXPECT_THAT(printed(R"("%s", __print_hex(REC->comm, REC->number))", bytes_of({.number = -1})),
              is_list);
  EXPECT_THAT(printed(R"("%X", 1 / REC->number)", bytes_of({})), is_list);
}

TEST(TracepointPrinter, KeepsFormatsFromTheLibraryThatWouldCrashIt) {
  for (const char* format : {
           R"("%s", __print_flags(REC->absent, "|", { 1, "A" }))",
           R"("%d", REC->pair[0][0])",
           R"("%d", REC->word ? 1 : REC->pair[0])",
           R"("%X", 1 / 5 * 0)",
           R"("%s", __print_hex(1 + 1, 2))",
           R"("%*s", REC->number, REC->comm)",
           R"("%ls %X", REC->comm, 1)",
           R"("%X", __le16_to_cpup(REC->word))",
           R"("%s", __get_cpumask(word))",
       }) {
    EXPECT_THAT(printed(format, bytes_of({.number = -1, .word = 8})),
                testing::StartsWith("[FAILED TO PARSE] small="))
        << format;
  }
}

TEST(TracepointPrinter, KnowsSizesAndWidths) {
  EXPECT_EQ(printed(R"x("%*X|%.*s", sizeof(int), 40 / sizeof(REC->small), REC->number, REC->comm)x",
                    bytes_of({.number = 1})),
            "  14|s");
}

TEST(TracepointPrinter, StaysWithinTheData) {
  const char* format = R"x("%d (%s) %u", 1 / REC->number, __get_str(path), REC->pair[REC->word])x";
  EXPECT_EQ(printed(format, bytes_of({.word = 2, .path = 0xffff'ffff})), "0 () 0");
  EXPECT_EQ(printed(format, bytes_of({.number = 1}).first(8)), "1 () 0");
}

TEST(TracepointPrinter, ReadsTheOtherByteOrder) {
  const Data data{.number = std::byteswap(7), .path = std::byteswap(Data().path)};
  EXPECT_EQ(printed(R"("%d %s", REC->number, __get_str(path))", bytes_of(data), ByteOrder::big),
            "7 /a");
  EXPECT_EQ(printed(R"("%X", REC->number)", bytes_of(data), ByteOrder::big), "7");
}

TEST(TracepointPrinter, EscapesControlCharacters) {
  const Data data{.comm = {"\x1b[2J"}};
  EXPECT_EQ(printed(R"("%s\r", REC->comm)", bytes_of(data)), R"(\x1b[2J\x0d)");
  EXPECT_EQ(printed(R"("%.2s", REC->comm)", bytes_of(data)), R"(\x1b[)");
}

}  // namespace
}  // namespace perflet::views
