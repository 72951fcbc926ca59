#include "binary/unwind_expression.h"

#include <dwarf.h>

#include <compare>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::binary {
namespace {

std::optional<u64> combine(u8 operation, u64 left, u64 right) {
  constexpr u64 bits = 64;
  const auto order = static_cast<s64>(left) <=> static_cast<s64>(right);
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_xor:
      return left ^ right;
    case DW_OP_shl:
      return right < bits ? left << right : 0;
    case DW_OP_shr:
      return right < bits ? left >> right : 0;
    case DW_OP_eq:
      return std::is_eq(order);
    case DW_OP_ne:
      return std::is_neq(order);
    case DW_OP_lt:
      return std::is_lt(order);
    case DW_OP_le:
      return std::is_lteq(order);
    case DW_OP_gt:
      return std::is_gt(order);
    case DW_OP_ge:
      return std::is_gteq(order);
    default:
      return std::nullopt;
  }
}

std::optional<u64> read_constant(u8 operation, Cursor& code) {
  switch (operation) {
    case DW_OP_const1u:
      return code.read<u8>();
    case DW_OP_const1s:
      return code.read<std::int8_t>();
    case DW_OP_const2u:
      return code.read<u16>();
    case DW_OP_const2s:
      return code.read<s16>();
    case DW_OP_const4u:
      return code.read<u32>();
    case DW_OP_const4s:
      return code.read<s32>();
    case DW_OP_const8u:
    case DW_OP_const8s:
      return code.read<u64>();
    case DW_OP_constu:
      return code.read_unsigned_leb();
    case DW_OP_consts:
      return code.read_signed_leb();
    default:
      if (operation < DW_OP_lit0 || operation > DW_OP_lit31) return std::nullopt;
      return operation - DW_OP_lit0;
  }
}

// Has no branches, which no compiler puts in unwinding rules, and so always ends.
class Evaluation {
 public:
  explicit Evaluation(const UnwindInputs& in) : in_(in) {}

  bool push(std::optional<u64> value) {
    if (!value || depth_ == values_.size()) return false;
    values_[depth_++] = *value;
    return true;
  }

  std::optional<u64> pop() { return depth_ > 0 ? std::optional(values_[--depth_]) : std::nullopt; }

  bool run_one(Cursor& code) {
    const auto operation = code.read<u8>();
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      return push(register_plus(operation - DW_OP_breg0, code.read_signed_leb()));
    }
    if (const auto constant = read_constant(operation, code)) return push(constant);

    const std::optional<u64> top = pop();
    if (!top) return false;
    switch (operation) {
      case DW_OP_drop:
        return true;
      case DW_OP_dup:
        return push(top) && push(top);
      case DW_OP_deref:
        return push(in_.stack.read(*top, in_.word_size));
      case DW_OP_plus_uconst:
        return push(*top + code.read_unsigned_leb());
      default: {
        const std::optional<u64> below = pop();
        return below && push(combine(operation, *below, *top));
      }
    }
  }

 private:
  std::optional<u64> register_plus(u8 number, s64 offset) const {
    if (!in_.registers.knows(number)) return std::nullopt;
    return in_.registers.values[number] + offset;
  }

  const UnwindInputs& in_;
  std::array<u64, 16> values_{};
  size_t depth_ = 0;
};

}  // namespace

std::optional<u64> evaluate(Bytes code, std::optional<u64> first, const UnwindInputs& in) try {
  Cursor counted(code);
  Cursor operations(counted.take(counted.read_unsigned_leb()));

  Evaluation evaluation(in);
  evaluation.push(first);
  while (!operations.at_end()) {
    if (!evaluation.run_one(operations)) return std::nullopt;
  }
  return evaluation.pop();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace perflet::binary
