#include "binary/expression.h"

#include <algorithm>

namespace perflet::binary {
namespace {

using Kind = Expression::Kind;

u64 fold(Kind kind, u64 left, u64 right) {
  switch (kind) {
    case Kind::add:
      return left + right;
    case Kind::subtract:
      return left - right;
    case Kind::multiply:
      return left * right;
    case Kind::divide:
      return right != 0 ? left / right : 0;
    case Kind::bit_and:
      return left & right;
    case Kind::bit_or:
      return left | right;
    case Kind::bit_xor:
      return left ^ right;
    case Kind::shift_left:
      return left << right % word_bits;
    case Kind::shift_right:
      return left >> right % word_bits;
    case Kind::shift_right_signed:
      return static_cast<s64>(left) >> right % word_bits;
    case Kind::equal:
      return left == right ? 1 : 0;
    default:
      return static_cast<s64>(left) < static_cast<s64>(right) ? 1 : 0;
  }
}

bool ignores_zero(Kind kind) {
  return kind == Kind::add || (kind >= Kind::bit_or && kind <= Kind::shift_right_signed);
}

Expression unsigned_constant(u64 value) {
  return Expression::constant(static_cast<s64>(value));
}

}  // namespace

Expression Expression::load(Expression from, u8 size) {
  return {.kind = Kind::load, .size = size, .operands = {std::move(from)}};
}

Expression Expression::combine(Kind kind, Expression left, Expression right) {
  if (right.kind == Kind::constant) {
    const u64 amount = right.number;
    if (left.kind == Kind::constant) return unsigned_constant(fold(kind, left.number, amount));
    if (kind == Kind::subtract) return std::move(left) + unsigned_constant(-amount);
    if (amount == 0 && ignores_zero(kind)) return left;
    if (kind == Kind::add && left.kind == Kind::address) return address(left.number + amount);
    if (kind == Kind::add && left.kind == Kind::add && left.operands[1].kind == Kind::constant) {
      return left.operands[0] + unsigned_constant(left.operands[1].number + amount);
    }
  } else if (left.kind == Kind::constant && (kind == Kind::add || kind == Kind::bit_or)) {
    return combine(kind, std::move(right), std::move(left));
  }
  return {.kind = kind, .operands = {std::move(left), std::move(right)}};
}

Expression Expression::bits(u64 first, u64 count) const {
  // Narrow reads matter: the rest of a register may be unknown, and the rest of memory unmapped.
  Expression whole = *this;
  const bool has_size = kind == Kind::reg || kind == Kind::load;
  if (has_size) whole.size = std::min<u64>(size, (first + count + 7) / 8);

  const bool has_more = first + count < (has_size ? whole.size * u64{8} : word_bits);
  whole = std::move(whole) >> first;
  return has_more ? std::move(whole) & unsigned_constant((u64{1} << count) - 1) : whole;
}

Expression Expression::sign_extended(u64 count) const {
  const u64 unused = word_bits - count;
  return combine(Kind::shift_right_signed, *this << unused, unsigned_constant(unused));
}

Expression Expression::substitute(
    const std::function<Expression(const Expression&)>& replace) const {
  if (operands.empty()) return replace(*this);
  if (kind == Kind::load) return load(operands[0].substitute(replace), size);
  return combine(kind, operands[0].substitute(replace), operands[1].substitute(replace));
}

bool Expression::contains(Kind wanted) const {
  return kind == wanted || std::ranges::any_of(operands, [&](const Expression& operand) {
           return operand.contains(wanted);
         });
}

Expression operator+(Expression left, Expression right) {
  return Expression::combine(Kind::add, std::move(left), std::move(right));
}

Expression operator+(Expression left, s64 right) {
  return std::move(left) + Expression::constant(right);
}

Expression operator-(Expression left, Expression right) {
  return Expression::combine(Kind::subtract, std::move(left), std::move(right));
}

Expression operator&(Expression left, Expression right) {
  return Expression::combine(Kind::bit_and, std::move(left), std::move(right));
}

Expression operator|(Expression left, Expression right) {
  return Expression::combine(Kind::bit_or, std::move(left), std::move(right));
}

Expression operator^(Expression left, Expression right) {
  return Expression::combine(Kind::bit_xor, std::move(left), std::move(right));
}

Expression operator<<(Expression left, u64 count) {
  return Expression::combine(Kind::shift_left, std::move(left), unsigned_constant(count));
}

Expression operator>>(Expression left, u64 count) {
  return Expression::combine(Kind::shift_right, std::move(left), unsigned_constant(count));
}

}  // namespace perflet::binary
