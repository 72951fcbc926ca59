#include "binary/location.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "binary/dwarf_location.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

using namespace x86_64;
using testing::HasSubstr;
using testing::ThrowsMessage;

Location from_dwarf(std::initializer_list<Dwarf_Op> steps) {
  return evaluate(steps, {});
}

TEST(Location, ReadsAnyBitsAcrossPieces) {
  EXPECT_TRUE(rc::check([](u64 low, u64 high) {
    const u64 split = *rc::gen::inRange<u64>(1, 65);
    const u64 count = *rc::gen::inRange<u64>(1, 65);
    const u64 first = *rc::gen::inRange<u64>(0, split + 64 - count + 1);

    Location location = Location::of_value(Expression::constant(static_cast<s64>(low)));
    location.pieces[0].bits = split;
    location.pieces.push_back(
        Location::of_value(Expression::constant(static_cast<s64>(high))).pieces[0]);

    u64 expected = 0;
    for (u64 bit = 0; bit < count; ++bit) {
      const u64 at = first + bit;
      expected |= ((at < split ? low >> at : high >> (at - split)) & 1) << bit;
    }
    RC_ASSERT(static_cast<u64>(location.read(first, count).number) == expected);
  }));
}

TEST(Location, ReadsNoMoreMemoryThanItNeeds) {
  const Location location = Location::in_memory(Expression::reg(rdi));
  EXPECT_EQ(location.read(16, 16), Expression::load(Expression::reg(rdi) + 2, 2));
}

TEST(Location, OnlyTheMissingPieceIsUnreadable) {
  const Location location = from_dwarf(
      {{DW_OP_reg17}, {DW_OP_piece, 8}, {DW_OP_piece, 4}, {DW_OP_reg4}, {DW_OP_piece, 4}});
  EXPECT_THAT([&] { location.read(0, 64); }, ThrowsMessage<Error>(HasSubstr("floating-point")));
  EXPECT_THAT([&] { location.read(64, 32); }, ThrowsMessage<Error>(HasSubstr("optimised out")));
  EXPECT_EQ(location.read(96, 32), Expression::reg(rsi, 4));
}

TEST(Location, ComputesValues) {
  const Location location = from_dwarf(
      {{DW_OP_lit7}, {DW_OP_lit2}, {DW_OP_swap}, {DW_OP_minus}, {DW_OP_neg}, {DW_OP_stack_value}});
  EXPECT_EQ(location.read(0, 64), Expression::constant(5));
}

TEST(Location, DividesWithSigns) {
  const Location location =
      from_dwarf({{DW_OP_lit7}, {DW_OP_neg}, {DW_OP_lit2}, {DW_OP_div}, {DW_OP_stack_value}});
  EXPECT_EQ(location.read(0, 64), Expression::constant(-3));
}

TEST(Location, ADamagedExpressionIsAMissingValue) {
  EXPECT_THAT([] { from_dwarf({{DW_OP_plus}}).address(); },
              ThrowsMessage<Error>(HasSubstr("damaged")));
}

TEST(CallingConvention, RecordsTakeOneOrTwoRegistersOrTheStack) {
  const auto record_of = [](u64 words) {
    return Type{
        .kind = Type::Kind::record, .size = 8 * words, .members = [words] {
          return std::vector<Member>{{.type = [words] { return Type::word().array(words); }}};
        }};
  };
  const std::vector types{record_of(2), record_of(0), record_of(3), Type::word(),
                          record_of(2), record_of(2), Type::word()};
  const std::vector<Location> places = parameter_locations(types, Type());

  EXPECT_EQ(places[0].read(64, 64), Expression::reg(rsi));
  EXPECT_EQ(places[2].address(), Expression::reg(rsp) + 8);
  EXPECT_EQ(places[3].read(0, 64), Expression::reg(rdx));
  EXPECT_EQ(places[5].address(), Expression::reg(rsp) + 32);
  EXPECT_EQ(places[6].read(0, 64), Expression::reg(r9));
}

}  // namespace
}  // namespace perflet::binary
