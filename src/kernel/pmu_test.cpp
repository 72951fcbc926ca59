#include "kernel/pmu.h"

#include <gtest/gtest.h>

namespace perflet::kernel {
namespace {

TEST(PmuField, SpreadsAValueOverItsRanges) {
  const PmuField field = PmuField::parse("config1:0-7,32-35").value_or(PmuField{});
  EXPECT_EQ(field.word, 1);
  EXPECT_EQ(field.largest_value(), 0xfff);
  EXPECT_EQ(field.place(0x28f), 0x2'0000'008f);
}

TEST(PmuField, CanBeAWholeWord) {
  const PmuField field = PmuField::parse("config:0-63").value_or(PmuField{.mask = 1});
  EXPECT_EQ(field.place(field.largest_value()), ~u64{0});
}

TEST(PmuField, RefusesOtherFormats) {
  for (const char* text :
       {"", "config", "config:", "config:64", "config:3-1", "configx:1", "a:1"}) {
    EXPECT_FALSE(PmuField::parse(text)) << text;
  }
}

}  // namespace
}  // namespace perflet::kernel
