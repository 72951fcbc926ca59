#include <asm/perf_regs.h>

#include <bit>

#include "kernel/sampled_registers.h"

namespace perflet::kernel {

// A 64-bit kernel refuses to sample the four data segment registers.
u64 registers_for_unwinding() {
  constexpr u64 all = (u64{1} << PERF_REG_X86_64_MAX) - 1;
  return all & ~(u64{0b1111} << PERF_REG_X86_DS);
}

// No register below these two is left out of the mask.
std::vector<u64> register_values(u64 stack_pointer, u64 instruction_pointer) {
  std::vector<u64> values(std::popcount(registers_for_unwinding()));
  values[PERF_REG_X86_SP] = stack_pointer;
  values[PERF_REG_X86_IP] = instruction_pointer;
  return values;
}

}  // namespace perflet::kernel
