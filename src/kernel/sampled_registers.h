#pragma once

#include <vector>

#include "base/integers.h"

namespace perflet::kernel {

// The value of `sample_regs_user` with which any stack of this architecture can be unwound.
u64 registers_for_unwinding();

// Their values as a sample would have them, if only these two are known.
std::vector<u64> register_values(u64 stack_pointer, u64 instruction_pointer);

}  // namespace perflet::kernel
