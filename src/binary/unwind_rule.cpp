#include "binary/unwind_rule.h"

#include "binary/unwind_expression.h"

namespace perflet::binary {
namespace {

using How = UnwindRule::How;

std::optional<u64> value_of(const UnwindRule& rule, UnwindRule::Source source, u64 frame_address,
                            const UnwindInputs& in) {
  switch (source.how) {
    case How::is_offset:
      return frame_address + source.operand;
    case How::in_register:
      if (!in.registers.knows(source.operand)) return std::nullopt;
      return in.registers.values[source.operand];
    case How::at_expression:
    case How::is_expression: {
      const auto value = evaluate(rule.section.subspan(source.operand), frame_address, in);
      if (!value || source.how == How::is_expression) return value;
      return in.stack.read(*value, in.word_size);
    }
    default:
      return std::nullopt;
  }
}

std::optional<u64> frame_address_of(const UnwindRule& rule, const UnwindInputs& in) {
  const auto [how, base, unused, operand] = rule.frame_address;
  if (how == How::in_register && in.registers.knows(base)) [[likely]] {
    return in.registers.values[base] + operand;
  }
  if (how == How::is_expression) return evaluate(rule.section.subspan(operand), std::nullopt, in);
  return std::nullopt;
}

UnwindStep restore(const UnwindRule& rule, const FrameConvention& convention,
                   const UnwindInputs& in, FrameRegisters& caller) {
  const u64 stack_pointer = in.registers.values[convention.stack_pointer];
  const std::optional<u64> frame_address = frame_address_of(rule, in);

  // Only a signal's handler can be on another stack than its caller.
  if (!frame_address || (*frame_address < stack_pointer && !rule.is_signal_frame)) {
    return UnwindStep::failed;
  }

  caller.set(convention.stack_pointer, frame_address);
  for (const UnwindRule::Source source : rule.sources()) {
    if (source.how == How::at_offset) [[likely]] {
      // Compilers do not always say that an epilogue has popped a register. Its slot is then
      // below the stack pointer, and it has the caller's value already.
      const u64 slot = *frame_address + source.operand;
      if (slot >= in.stack.start) caller.set(source.target, in.stack.read(slot, in.word_size));
    } else if (source.how == How::undefined && source.target == rule.return_column) {
      return UnwindStep::reached_start;
    } else {
      caller.set(source.target, value_of(rule, source, *frame_address, in));
    }
  }

  if (!caller.knows(rule.return_column)) return UnwindStep::left_copy;
  const u64 address = caller.values[rule.return_column] & convention.address_bits;
  if (address == 0) return UnwindStep::reached_start;
  if (address == caller.instruction && *frame_address == stack_pointer) return UnwindStep::failed;
  caller.instruction = address;
  return UnwindStep::found_caller;
}

// x86 has no register for it, so its tables use a column of their own. Any that is free serves.
u8 return_column_of(const FrameConvention& convention) {
  return convention.link_register.value_or(FrameRegisters::count - 1);
}

}  // namespace

UnwindRule UnwindRule::by_frame_pointer(const FrameConvention& convention) {
  const s32 word = convention.word_size;
  const u8 pointer = convention.frame_pointer;
  return {.frame_address = {.how = How::in_register, .target = pointer, .operand = 2 * word},
          .return_column = return_column_of(convention),
          .changed_count = 2,
          .changed = {
              {{.how = How::at_offset, .target = pointer, .operand = -2 * word},
               {.how = How::at_offset, .target = return_column_of(convention), .operand = -word}}}};
}

UnwindRule UnwindRule::at_entry(const FrameConvention& convention) {
  const s32 pushed = convention.link_register ? 0 : convention.word_size;
  return {
      .frame_address = {.how = How::in_register,
                        .target = convention.stack_pointer,
                        .operand = pushed},
      .return_column = return_column_of(convention),
      .changed_count = static_cast<u8>(pushed != 0 ? 1 : 0),
      .changed = {
          {{.how = How::at_offset, .target = return_column_of(convention), .operand = -pushed}}}};
}

UnwindStep step_out(const UnwindRule& rule, const FrameConvention& convention,
                    const StackCopy& stack, FrameRegisters& registers) {
  if (rule.reads_registers) [[unlikely]] {
    const FrameRegisters callee = registers;
    return restore(rule, convention, {callee, stack, convention.word_size}, registers);
  }
  return restore(rule, convention, {registers, stack, convention.word_size}, registers);
}

}  // namespace perflet::binary
