#pragma once

#include <asm/ptrace.h>

#include <vector>

#include "base/integers.h"

namespace perflet::kernel {

// The value of `sample_regs_user` with which any stack of this architecture can be unwound.
u64 registers_for_unwinding();

// What the kernel has saved of a program's registers.
struct SavedRegisters {
  static SavedRegisters from(const pt_regs& r);

  u64 instruction_pointer;
  u64 stack_pointer;
  u64 frame_pointer;

  // Those for unwinding, in the order of a sample.
  std::vector<u64> sampled;
};

}  // namespace perflet::kernel
