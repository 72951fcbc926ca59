#pragma once

#include "binary/unwind_rule.h"

namespace perflet::binary {

// The instructions that give the rules of one function, and what is needed to read them.
struct UnwindProgram {
  // The rule at `distance` from the function's start. Throws if the instructions are damaged.
  UnwindRule rule_at(u64 distance) const;

  Bytes section;

  // Both are parts of `section`: those that many functions share, and then this one's own.
  Bytes common;
  Bytes own;

  u64 code_factor = 1;
  s64 data_factor = 1;
  u64 return_column = 0;
  bool is_signal_frame = false;
};

}  // namespace perflet::binary
