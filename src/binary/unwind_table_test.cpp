#include "binary/unwind_table.h"

#include <dwarf.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/byte_writer.h"

namespace perflet::binary {
namespace {

constexpr u8 rbp = 6;
constexpr u8 rsp = 7;
constexpr u8 rip = 16;
constexpr u64 function_start = 0x1000;
constexpr u64 stack_start = 0x8000;
constexpr FrameConvention x86_64{.word_size = 8, .stack_pointer = rsp, .frame_pointer = rbp};

// A .debug_frame with one function of 256 bytes, which starts as those of x86-64 do.
Buffer section_with(const std::vector<u8>& instructions) {
  const std::vector<u8> common{1, 0, 1, 0x78, rip, DW_CFA_def_cfa, rsp, 8, DW_CFA_offset | rip, 1};
  ByteWriter out;
  out.write<u32>(sizeof(u32) + common.size());
  out.write<s32>(-1);
  out.write_bytes(std::as_bytes(std::span(common)));
  out.write<u32>(sizeof(u32) + 2 * sizeof(u64) + instructions.size());
  out.write<u32>(0);
  out.write<u64>(function_start);
  out.write<u64>(256);
  out.write_bytes(std::as_bytes(std::span(instructions)));
  return out.release();
}

struct Outcome {
  std::optional<UnwindStep> step;
  FrameRegisters registers;
};

// The frame pointer is two words into the stack.
Outcome step_from(u64 distance, const std::vector<u8>& instructions,
                  const std::vector<u64>& stack) {
  const Buffer section = section_with(instructions);
  Outcome outcome;
  outcome.registers.instruction = function_start + distance;
  outcome.registers.set(rip, function_start + distance);
  outcome.registers.set(rsp, stack_start);
  outcome.registers.set(rbp, stack_start + 16);

  UnwindTable table(UnwindTable::Format::debug_frame, {section}, {}, sizeof(u64));
  if (const auto rule = table.rule_at(function_start + distance)) {
    outcome.step =
        step_out(*rule, x86_64, {stack_start, std::as_bytes(std::span(stack))}, outcome.registers);
  }
  return outcome;
}

// push %rbp; mov %rsp, %rbp; and at 20, the return after a pop that its rule does not follow.
std::vector<u8> framed() {
  return {DW_CFA_advance_loc | 1,
          DW_CFA_def_cfa_offset,
          16,
          DW_CFA_offset | rbp,
          2,
          DW_CFA_advance_loc | 3,
          DW_CFA_def_cfa_register,
          rbp,
          DW_CFA_advance_loc | 16,
          DW_CFA_remember_state,
          DW_CFA_def_cfa,
          rsp,
          8,
          DW_CFA_advance_loc | 1,
          DW_CFA_restore_state};
}

TEST(UnwindTable, FollowsAPrologueAndAnEpilogue) {
  const std::vector<u64> stack{0xa0, 0xa1, 0xa2, 0xa3};
  for (const auto& [distance, caller] :
       {std::pair{0, 0xa0}, {1, 0xa1}, {4, 0xa3}, {20, 0xa0}, {21, 0xa3}}) {
    EXPECT_EQ(step_from(distance, framed(), stack).registers.instruction, caller) << distance;
  }
  EXPECT_EQ(step_from(4, framed(), stack).registers.values[rbp], 0xa2);
  EXPECT_EQ(step_from(256, framed(), stack).step, std::nullopt);
}

TEST(UnwindTable, KeepsARegisterThatHasBeenPopped) {
  const Outcome outcome = step_from(20, framed(), {0xa0});
  EXPECT_TRUE(outcome.registers.knows(rbp));
  EXPECT_EQ(outcome.registers.values[rbp], stack_start + 16);
}

TEST(UnwindTable, TellsTheEndsOfAStackApart) {
  EXPECT_EQ(step_from(4, framed(), {1, 2, 3}).step, UnwindStep::left_copy);
  EXPECT_EQ(step_from(0, {DW_CFA_undefined, rip}, {1}).step, UnwindStep::reached_start);
  EXPECT_EQ(step_from(0, {DW_CFA_def_cfa_register, 3}, {1}).step, UnwindStep::failed);
}

// A stub of the PLT has pushed a word from its eleventh byte on.
TEST(UnwindTable, EvaluatesExpressions) {
  const std::vector<u8> stub{DW_CFA_def_cfa_expression,
                             11,
                             DW_OP_breg7,
                             8,
                             DW_OP_breg16,
                             0,
                             DW_OP_lit15,
                             DW_OP_and,
                             DW_OP_lit11,
                             DW_OP_ge,
                             DW_OP_lit3,
                             DW_OP_shl,
                             DW_OP_plus};
  EXPECT_EQ(step_from(16, stub, {0xa0, 0xa1}).registers.instruction, 0xa0);
  EXPECT_EQ(step_from(27, stub, {0xa0, 0xa1}).registers.instruction, 0xa1);
}

TEST(UnwindTable, FindsACallerOnlyIfItHasAnAddress) {
  EXPECT_TRUE(rc::check(
      [](const std::vector<u8>& instructions, const std::vector<u64>& stack, u8 distance) {
        const Outcome outcome = step_from(distance, instructions, stack);
        RC_ASSERT(outcome.step != UnwindStep::found_caller || outcome.registers.instruction != 0);
      }));
}

}  // namespace
}  // namespace perflet::binary
