#pragma once

#include "binary/unwind_rule.h"

namespace perflet::binary {

struct UnwindInputs {
  const FrameRegisters& registers;
  const StackCopy& stack;
  size_t word_size;
};

// Runs the DWARF expression whose length starts `code`, with `first` on its stack. Nothing if it is
// damaged, or needs a register or memory that is not known.
std::optional<u64> evaluate(Bytes code, std::optional<u64> first, const UnwindInputs& in);

}  // namespace perflet::binary
