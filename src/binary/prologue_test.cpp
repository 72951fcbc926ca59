#include "binary/prologue.h"

#include <gmock/gmock.h>

#include "binary/instruction.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

using namespace x86_64;
using Failure = Prologue::Failure;

Prologue after(std::string_view code) {
  Prologue prologue(bytes_of(code), 0);
  while (prologue.step()) {
  }
  return prologue;
}

Expression in_frame(s64 offset, u8 size) {
  return Expression::load(Expression::reg(rbp) + offset, size);
}

// push %rbp; mov %rsp,%rbp; mov %esi,%eax; mov %al,-4(%rbp); movsd %xmm0,-16(%rbp)
constexpr std::string_view unoptimised = "\x55\x48\x89\xe5\x89\xf0\x88\x45\xfc\xf2\x0f\x11\x45\xf0";

TEST(Prologue, TracesASlotToItsRegister) {
  EXPECT_EQ(after(unoptimised).at_entry(in_frame(-4, 1)), Expression::reg(rsi, 1));
}

TEST(Prologue, FindsWhatWasPassedOnTheStack) {
  EXPECT_EQ(after(unoptimised).at_entry(in_frame(16, 4)),
            Expression::load(Expression::reg(rsp) + 8, 4));
}

TEST(Prologue, TellsWhatMayYetComeFromWhatIsLost) {
  EXPECT_EQ(after(unoptimised).at_entry(in_frame(-8, 4)).error(), Failure::not_yet_stored);
  EXPECT_EQ(after(unoptimised).at_entry(in_frame(-16, 8)).error(), Failure::untraceable);
  EXPECT_EQ(after(unoptimised).at_entry(Expression::reg(rbp) + -4).error(), Failure::untraceable);
}

TEST(Prologue, FollowsAnArgumentThatHasMoved) {
  // sub $8,%rsp; mov %rdi,%rdx; xor %edi,%edi; xor %esi,%esi
  const Prologue prologue = after("\x48\x83\xec\x08\x48\x89\xfa\x31\xff\x31\xf6");
  EXPECT_EQ(prologue.from_entry(Expression::reg(rdi)), Expression::reg(rdx));
  EXPECT_EQ(prologue.from_entry(Expression::reg(rsp) + 8), Expression::reg(rsp) + 16);
  EXPECT_EQ(prologue.from_entry(Expression::reg(rsi)), std::nullopt);
}

TEST(Instruction, ThoseThatTheKernelMishandlesBearNoProbe) {
  // lock incl (%rdi); vpbroadcastb %esi,%ymm16; rep stosb; syscall; notrack jmp *%rax
  for (const std::string_view code :
       {"\xf0\xff\x07", "\x62\xe2\x7d\x28\x7a\xc6", "\xf3\xaa", "\x0f\x05", "\x3e\xff\xe0"}) {
    EXPECT_FALSE(Instruction::decode(bytes_of(code), 0)->bears_a_probe);
  }
  EXPECT_TRUE(Instruction::decode(bytes_of("\xf3\xc3"), 0)->bears_a_probe);  // rep ret
}

TEST(Instruction, ABranchsConditionComesFromTheFlags) {
  constexpr s64 zero = 1 << 6;
  constexpr s64 sign = 1 << 7;
  constexpr s64 overflow = 1 << 11;
  const auto is_taken = [](std::string_view code, s64 flags) {
    return Instruction::decode(bytes_of(code), 0)
        ->condition
        ->substitute([&](const Expression& leaf) {
          return leaf.kind == Expression::Kind::reg
                     ? Expression::constant(flags).bits(0, u64{8} * leaf.size)
                     : leaf;
        })
        .number;
  };
  EXPECT_EQ(is_taken("\x75\x10", 0), 1);  // jne
  EXPECT_EQ(is_taken("\x75\x10", zero), 0);
  EXPECT_EQ(is_taken("\x7f\x10", sign | overflow), 1);  // jg
  EXPECT_EQ(is_taken("\x7f\x10", sign), 0);
}

}  // namespace
}  // namespace perflet::binary
