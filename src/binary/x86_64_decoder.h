#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>

#include "base/bytes.h"

namespace perflet::binary::x86_64 {

// An instruction with all that Zydis says of it.
struct Decoded : ZydisDecodedInstruction {
  // Nothing, if `code` does not start with a whole instruction.
  static std::optional<Decoded> from(Bytes code);

  // Those that the assembler shows come first.
  std::span<const ZydisDecodedOperand> operands() const { return {storage.data(), operand_count}; }

  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;
};

// The DWARF number of the general register that `reg` is a part of.
std::optional<int> general_register(ZydisRegister reg);

inline bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

}  // namespace perflet::binary::x86_64
