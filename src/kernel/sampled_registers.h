#pragma once

#include "base/integers.h"

namespace perflet::kernel {

// The value of `sample_regs_user` with which any stack of this architecture can be unwound.
u64 registers_for_unwinding();

}  // namespace perflet::kernel
