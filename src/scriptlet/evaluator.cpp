#include "scriptlet/evaluator.h"

#include "base/error.h"
#include "binary/x86_64.h"

namespace perflet::scriptlet {
namespace {

using binary::Expression;
using Operation = Expression::Kind;

constexpr int stack_size = 512;

u8 operation_for(Operation kind) {
  switch (kind) {
    case Operation::add:
      return BPF_ADD;
    case Operation::subtract:
      return BPF_SUB;
    case Operation::multiply:
      return BPF_MUL;
    case Operation::divide:
      return BPF_DIV;
    case Operation::bit_and:
      return BPF_AND;
    case Operation::bit_or:
      return BPF_OR;
    case Operation::bit_xor:
      return BPF_XOR;
    case Operation::shift_left:
      return BPF_LSH;
    case Operation::shift_right:
      return BPF_RSH;
    default:
      return BPF_ARSH;
  }
}

}  // namespace

void Evaluator::evaluate(const Expression& expression, Label fault, int depth) {
  // Older kernels charge 32 bytes more for the function that checks the scope.
  const auto temporary = static_cast<s16>(stack_top_ - 8 * depth);
  if (temporary < 32 - stack_size) throw Error("an argument's location is too involved for BPF");

  if (expression.kind == Operation::constant) {
    code_ << op::set_wide(r0, expression.number);
  } else if (expression.kind == Operation::reg) {
    const s32 unused = 64 - 8 * expression.size;
    code_ << op::load(
        BPF_DW, r0, r6,
        static_cast<s16>(binary::x86_64::saved_offset(static_cast<int>(expression.number))));
    if (unused > 0) code_ << op::compute(BPF_LSH, r0, unused) << op::compute(BPF_RSH, r0, unused);
  } else if (expression.kind == Operation::load) {
    evaluate(expression.operands[0], fault, depth);
    code_ << op::set(r3, r0) << op::store(BPF_DW, frame, temporary, 0) << op::set(r1, frame)
          << op::compute(BPF_ADD, r1, temporary) << op::set(r2, expression.size);
    copy();
    code_.jump_if(BPF_JNE, r0, 0, fault);
    code_ << op::load(BPF_DW, r0, frame, temporary);
  } else if (expression.operands.at(1).kind == Operation::constant) {
    evaluate(expression.operands[0], fault, depth);
    code_ << op::set_wide(r1, expression.operands[1].number);
    combine(expression.kind);
  } else {
    evaluate(expression.operands[1], fault, depth);
    code_ << op::store(BPF_DW, frame, temporary, r0);
    evaluate(expression.operands[0], fault, depth + 1);
    code_ << op::load(BPF_DW, r1, frame, temporary);
    combine(expression.kind);
  }
}

// r0 = r0 `kind` r1.
void Evaluator::combine(Operation kind) {
  if (kind != Operation::equal && kind != Operation::less) {
    code_ << op::compute(operation_for(kind), r0, r1);
    return;
  }
  const Label done = code_.new_label();
  code_ << op::set(r2, r0) << op::set(r0, 1);
  code_.jump_if(kind == Operation::equal ? BPF_JEQ : BPF_JSLT, r2, r1, done);
  code_ << op::set(r0, 0);
  code_.mark(done);
}

void Evaluator::copy() {
  if (is_in_kernel_) return call_by_address(BPF_FUNC_probe_read_user, BPF_FUNC_probe_read_kernel);
  code_ << op::call_kernel(BPF_FUNC_copy_from_user);
}

void Evaluator::copy_string() {
  if (is_in_kernel_) {
    return call_by_address(BPF_FUNC_probe_read_user_str, BPF_FUNC_probe_read_kernel_str);
  }
  code_ << op::call_kernel(BPF_FUNC_probe_read_user_str);
}

// The kernel's addresses are the upper half.
void Evaluator::call_by_address(bpf_func_id for_user, bpf_func_id for_kernel) {
  const Label is_kernels = code_.new_label();
  const Label done = code_.new_label();
  code_.jump_if(BPF_JSLT, r3, 0, is_kernels);
  code_ << op::call_kernel(for_user);
  code_.jump(done);
  code_.mark(is_kernels);
  code_ << op::call_kernel(for_kernel);
  code_.mark(done);
}

}  // namespace perflet::scriptlet
