#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "binary/expression.h"

namespace perflet::binary {

// What placing probes needs to know of a machine instruction.
struct Instruction {
  enum class Flow { onward, call, jump, branch, ret, halt };

  // Nothing, if `code`, which is at `address`, does not start with a whole instruction.
  static std::optional<Instruction> decode(Bytes code, u64 address);

  u64 end() const { return address + size; }

  u64 address = 0;
  u32 size = 0;
  Flow flow = Flow::onward;

  // Where a direct call, jump or branch goes.
  std::optional<u64> target;

  // Any other address of the file that it names, such as a slot of the GOT.
  std::optional<u64> reference;

  // Where an indirect jump goes, and whether a branch is taken.
  std::optional<Expression> destination;
  std::optional<Expression> condition;

  // Whether the kernel runs it correctly with a probe on it, and whether without a second trap.
  bool bears_a_probe = true;
  bool is_emulated = false;

  // Of the registers, only the general ones count.
  bool writes_registers = false;
  bool writes_memory = false;
  bool moves_stack = false;

  // It neither faults nor waits, and changes no memory but the stack.
  bool is_quiet = false;
  bool does_nothing = false;

  // The compiler has marked the jump as that of a `switch`.
  bool is_dispatch = false;
};

// The places in `bytes` that may be a call of `target` or a jump to it, or may refer to it in
// another way. Finding them takes no decoding, so some are not instructions.
struct Mentions {
  static Mentions of(u64 target, Bytes bytes, u64 address, bool is_code, bool is_movable);

  std::vector<u64> calls;
  std::vector<u64> jumps;
  bool has_others = false;
};

}  // namespace perflet::binary
