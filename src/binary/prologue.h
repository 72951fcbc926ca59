#pragma once

#include <array>
#include <expected>
#include <map>
#include <optional>

#include "base/bytes.h"
#include "binary/expression.h"

struct ZydisDecodedOperand_;

namespace perflet::binary {
namespace x86_64 {
struct Decoded;
}

// Follows a function's first instructions as they move its arguments about.
//
// Debug information often puts a parameter in a stack slot that is filled only some instructions
// in. A probe there would cost a second trap, and might be in a loop. This tells what will have
// been put in the slot, so that the probe can stay at the entry.
class Prologue {
 public:
  enum class Failure { not_yet_stored, untraceable };

  // `code` starts at the function's `entry`.
  Prologue(Bytes code, u64 entry);

  // The next instruction.
  u64 address() const { return address_; }
  bool has_branched() const { return has_branched_; }

  // Passes the next instruction, taking no branch. False if there is no way on.
  bool step();

  // What `now` comes to before the next instruction, in terms of the state at entry.
  std::expected<Expression, Failure> at_entry(const Expression& now) const;

  // The other way round: how to compute before the next instruction what `then` was at entry.
  std::optional<Expression> from_entry(const Expression& then) const;

 private:
  // Where a byte was when the function was entered.
  struct Origin {
    enum class Kind : u8 { unset, unknown, reg, stack };

    bool operator==(const Origin&) const = default;

    Kind kind = Kind::unset;
    int reg = 0;
    s64 offset = 0;
  };

  using Origins = std::vector<Origin>;
  using Operand = ZydisDecodedOperand_;

  struct Register {
    std::array<Origin, 16> bytes;

    // If it points into the stack: how far above where the stack pointer was at entry.
    std::optional<s64> stack_offset;
  };

  static std::expected<Expression, Failure> assemble(std::span<const Origin> bytes);

  std::expected<Expression, Failure> translate(const Expression& now) const;
  void execute(const x86_64::Decoded& instruction);
  bool adjust(const x86_64::Decoded& instruction);
  Register* register_of(const Operand& operand);
  std::optional<s64> stack_offset_of(const Operand& memory) const;
  Origins on_stack(s64 offset, size_t size) const;
  Origins read(const Operand& operand);
  void write(const Operand& operand, Origins bytes);

  Bytes code_;
  u64 address_;
  bool has_branched_ = false;
  std::array<Register, 32> registers_;  // The general ones, then the vector ones.
  std::map<s64, Origin> stack_;
};

}  // namespace perflet::binary
