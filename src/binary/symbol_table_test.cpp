#include <gmock/gmock.h>

#include <random>

#include "base/format.h"
#include "binary/kallsyms.h"
#include "binary/perf_map.h"
#include "binary/range_map.h"

namespace perflet::binary {
namespace {

std::string text(const std::optional<FoundSymbol>& symbol) {
  return symbol ? formatted("{}@{:x}", symbol->name, symbol->start) : "";
}

std::string find(const auto& table, u64 address) {
  return text(table.find(address, NameCache(true)));
}

TEST(SymbolTable, SortsAndFindsWhatEnclosesASmallerSymbol) {
  SymbolTable table;
  table.start_list("far\nouter\ninner", 3);
  table.add({.start = 0xffff'0000'0000, .size = 1, .name = 0, .has_size = true});
  table.add({.start = 0x1010, .size = 0x10, .name = 10, .has_size = true});
  table.add({.start = 0x1000, .size = 0x100, .name = 4, .has_size = true});
  table.sort();

  EXPECT_EQ(find(table, 0xfff), "");
  EXPECT_EQ(find(table, 0x101f), "inner@1010");
  EXPECT_EQ(find(table, 0x1020), "outer@1000");
  EXPECT_EQ(find(table, 0x1100), "");
  EXPECT_EQ(find(table, 0xffff'0000'0000), "far@ffff00000000");
}

constexpr std::string_view kallsyms =
    "1000 T _stext\n1000 t startup\nnonsense\n\n1100 r constant\n1200 W weak\n"
    "9100 t second\t[ext4]\n9000 t first\t[ext4]\na000 t other\t[xfs]";

TEST(Kallsyms, TheLastAliasReachesToTheNextSymbol) {
  const KallsymsTable table(kallsyms, "");
  EXPECT_EQ(find(table, 0x11ff), "startup@1000");
  EXPECT_EQ(find(table, 0x2fff), "weak@1200");
  EXPECT_EQ(find(table, 0x9000), "");
}

TEST(Kallsyms, ModulesAreApart) {
  EXPECT_EQ(find(KallsymsTable(kallsyms, "ext4"), 0x90ff), "first@9000");
  EXPECT_EQ(find(KallsymsTable(kallsyms, "xfs"), 0xa001), "other@a000");
  EXPECT_TRUE(KallsymsTable(kallsyms, "nfs").empty());
}

TEST(Kallsyms, HiddenAddressesAreNoSymbols) {
  EXPECT_TRUE(KallsymsTable("0000000000000000 T _text\n", "").empty());
}

TEST(Kallsyms, AListInPartsIsAsTheWholeOne) {
  std::mt19937 random(1);
  std::string list;
  u64 end = 0x1000;
  for (int line = 0; line < 20'000; ++line) {
    const bool is_constant = line / 1000 == 7;
    end += random() % 3 * 4;
    list += formatted("{:016x} {} f{}\n", end, is_constant ? 'r' : "tTWd"[random() % 4], line);
  }
  for (int line = 0; line < 2000; ++line) list += formatted("{:x} t g\t[m]\n", end + line);

  const KallsymsTable whole(list, "");
  const auto in_parts = KallsymsTable::of_ordered_image(list);
  for (u64 address = 0xff0; address < end + 0x3000; address += 3) {
    ASSERT_EQ(find(in_parts, address), find(whole, address)) << address;
  }
  EXPECT_NE(find(in_parts, end), "");
}

TEST(PerfMap, TheLastEntryWins) {
  const PerfMap map("100 100 old\n140 20 middle\n1f0 20 tail\n300 10 gone\n2f0 30 cover\n");
  EXPECT_EQ(text(map.find(0x13f)), "old@100");
  EXPECT_EQ(text(map.find(0x140)), "middle@140");
  EXPECT_EQ(text(map.find(0x160)), "old@100");
  EXPECT_EQ(text(map.find(0x1f0)), "tail@1f0");
  EXPECT_EQ(text(map.find(0x210)), "");
  EXPECT_EQ(text(map.find(0x300)), "cover@2f0");
}

TEST(PerfMap, ToleratesOddLines) {
  const PerfMap map(
      "0x10 0x8  a b\r\nx y z\n20\n20 0 empty\nffffffffffffffff 9 wraps\n30 8 cut sh");
  EXPECT_EQ(text(map.find(0x10)), "a b@10");
  for (const u64 address : {0, 0x20, 0x30}) EXPECT_EQ(text(map.find(address)), "");
}

TEST(RangeMap, GivesTheInnermost) {
  const RangeMap map({{{10, 20}, 2}, {{10, 50}, 1}, {{30, 60}, 3}, {{70, 80}, 4}});
  const std::vector<std::pair<u64, std::optional<u32>>> expected{
      {9, {}}, {10, 2}, {20, 1}, {30, 3}, {55, 3}, {60, {}}, {79, 4}, {80, {}}};
  for (const auto& [address, value] : expected) EXPECT_EQ(map.find(address), value) << address;
}

}  // namespace
}  // namespace perflet::binary
