#include <asm/perf_regs.h>

#include "kernel/sampled_registers.h"

namespace perflet::kernel {

// A 64-bit kernel refuses to sample the four data segment registers.
u64 registers_for_unwinding() {
  constexpr u64 all = (u64{1} << PERF_REG_X86_64_MAX) - 1;
  return all & ~(u64{0b1111} << PERF_REG_X86_DS);
}

SavedRegisters SavedRegisters::from(const pt_regs& r) {
  return {.instruction_pointer = r.rip,
          .stack_pointer = r.rsp,
          .frame_pointer = r.rbp,
          .sampled = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.eflags,
                      r.cs,  r.ss,  r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
}

}  // namespace perflet::kernel
