#include <asm/perf_regs.h>

#include "kernel/sampled_registers.h"

namespace perflet::kernel {

// A 64-bit kernel refuses to sample the four data segment registers.
u64 registers_for_unwinding() {
  constexpr u64 all = (u64{1} << PERF_REG_X86_64_MAX) - 1;
  return all & ~(u64{0b1111} << PERF_REG_X86_DS);
}

}  // namespace perflet::kernel
