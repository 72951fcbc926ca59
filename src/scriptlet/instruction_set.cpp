#include "scriptlet/instruction_set.h"

#include <bpf/bpf.h>

#include <array>

#include "base/fd.h"
#include "scriptlet/instructions.h"

namespace perflet::scriptlet {

int native_instruction_set() {
  // Signed division came with all the rest of version 4.
  bpf_insn signed_division = op::compute(BPF_DIV, r0, 1);
  signed_division.off = 1;

  const std::array code{op::set(r0, 0), signed_division, op::exit()};
  const Fd program(
      bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, nullptr, "MIT", code.data(), code.size(), nullptr));
  return program ? 4 : portable_instruction_set;
}

}  // namespace perflet::scriptlet
