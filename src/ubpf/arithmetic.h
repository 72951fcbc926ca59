#pragma once

#include <limits>

#include "ubpf/instruction.h"

// What instructions compute. `Word` is u32 or u64, as the instruction's class says.
namespace perflet::ubpf {

constexpr u64 sign_extend(u64 value, int bits) {
  const int unused = 64 - bits;
  return static_cast<s64>(value << unused) >> unused;
}

template <class Word>
constexpr auto as_signed(Word value) {
  return static_cast<std::make_signed_t<Word>>(value);
}

// BPF defines the two cases on which a processor traps: x / 0, and the lowest number / -1.
template <class Word>
Word divide(const Instruction& instruction, Word left, Word right) {
  if (instruction.off != 0 && instruction.off != 1) throw invalid(instruction);
  const bool is_signed = instruction.off == 1;
  const bool wants_remainder = BPF_OP(instruction.code) == BPF_MOD;

  if (right == 0) return wants_remainder ? left : 0;
  if (!is_signed) return wants_remainder ? left % right : left / right;
  if (as_signed(right) == -1) return wants_remainder ? 0 : -left;
  return wants_remainder ? as_signed(left) % as_signed(right) : as_signed(left) / as_signed(right);
}

template <class Word>
Word move_value(const Instruction& instruction, Word value) {
  const int bits = instruction.off;
  if (bits == 0) return value;
  if (BPF_SRC(instruction.code) != BPF_X || (bits != 8 && bits != 16 && bits != 32)) {
    throw invalid(instruction);
  }
  return sign_extend(value, bits);
}

template <class Word>
Word calculate(const Instruction& instruction, Word left, Word right) {
  const int shift = right % std::numeric_limits<Word>::digits;
  switch (BPF_OP(instruction.code)) {
    case BPF_ADD:
      return left + right;
    case BPF_SUB:
      return left - right;
    case BPF_MUL:
      return left * right;
    case BPF_DIV:
    case BPF_MOD:
      return divide(instruction, left, right);
    case BPF_OR:
      return left | right;
    case BPF_AND:
      return left & right;
    case BPF_XOR:
      return left ^ right;
    case BPF_LSH:
      return left << shift;
    case BPF_RSH:
      return left >> shift;
    case BPF_ARSH:
      return as_signed(left) >> shift;
    case BPF_NEG:
      return -left;
    case BPF_MOV:
      return move_value(instruction, right);
    default:
      throw invalid(instruction);
  }
}

// The 32-bit class converts to a named byte order, and the 64-bit class always swaps.
inline u64 reorder_bytes(const Instruction& instruction, u64 value) {
  const auto wanted =
      BPF_SRC(instruction.code) == BPF_TO_BE ? std::endian::big : std::endian::little;
  const bool swaps = BPF_CLASS(instruction.code) == BPF_ALU64 || wanted != std::endian::native;
  const auto reorder = [&](auto part) -> u64 { return swaps ? std::byteswap(part) : part; };
  switch (instruction.imm) {
    case 16:
      return reorder(static_cast<u16>(value));
    case 32:
      return reorder(static_cast<u32>(value));
    case 64:
      return reorder(value);
    default:
      throw invalid(instruction);
  }
}

template <class Word>
bool condition_holds(const Instruction& instruction, Word left, Word right) {
  switch (BPF_OP(instruction.code)) {
    case BPF_JEQ:
      return left == right;
    case BPF_JNE:
      return left != right;
    case BPF_JSET:
      return (left & right) != 0;
    case BPF_JGT:
      return left > right;
    case BPF_JGE:
      return left >= right;
    case BPF_JLT:
      return left < right;
    case BPF_JLE:
      return left <= right;
    case BPF_JSGT:
      return as_signed(left) > as_signed(right);
    case BPF_JSGE:
      return as_signed(left) >= as_signed(right);
    case BPF_JSLT:
      return as_signed(left) < as_signed(right);
    case BPF_JSLE:
      return as_signed(left) <= as_signed(right);
    default:
      throw invalid(instruction);
  }
}

}  // namespace perflet::ubpf
