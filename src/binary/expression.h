#pragma once

#include <compare>
#include <functional>
#include <vector>

#include "base/integers.h"

namespace perflet::binary {

constexpr u64 word_bits = 64;

// How to compute a 64-bit number from a stopped thread's registers and memory. DWARF, BTF, USDT
// notes and machine code all come down to these, and BPF is generated from them.
struct Expression {
  enum class Kind : u8 {
    constant,
    reg,      // The low `size` bytes of the register whose DWARF number is `number`.
    address,  // Where the file's address `number` is in the process.
    object,   // Stands for an address that `substitute` will supply.
    load,     // `size` bytes, zero-extended.
    add,
    subtract,
    multiply,
    divide,  // Unsigned. By 0, it gives 0.
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    shift_right_signed,
    equal,
    less,  // Signed.
  };

  static Expression constant(s64 value) { return {.number = value}; }
  static Expression reg(int number, u8 size = 8) { return {Kind::reg, size, number}; }
  static Expression address(u64 value) { return {Kind::address, 8, static_cast<s64>(value)}; }
  static Expression load(Expression from, u8 size = 8);

  // Folds constants, so that the same place always has the same form.
  static Expression combine(Kind kind, Expression left, Expression right);

  // `count` bits from bit `first` on, zero-extended.
  Expression bits(u64 first, u64 count) const;

  // With bit `count - 1` copied to all above it.
  Expression sign_extended(u64 count) const;

  // With `replace` applied to each leaf.
  Expression substitute(const std::function<Expression(const Expression&)>& replace) const;

  bool contains(Kind wanted) const;

  bool operator==(const Expression&) const = default;

  Kind kind = Kind::constant;
  u8 size = 8;
  s64 number = 0;
  std::vector<Expression> operands;
};

Expression operator+(Expression left, Expression right);
Expression operator+(Expression left, s64 right);
Expression operator-(Expression left, Expression right);
Expression operator&(Expression left, Expression right);
Expression operator|(Expression left, Expression right);
Expression operator^(Expression left, Expression right);
Expression operator<<(Expression left, u64 count);
Expression operator>>(Expression left, u64 count);

}  // namespace perflet::binary
