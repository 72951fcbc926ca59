#pragma once

#include <linux/bpf.h>

#include <vector>

#include "base/bytes.h"
#include "base/error.h"

// The encoding of RFC 9669, in this machine's byte order.
namespace perflet::ubpf {

using Instruction = bpf_insn;

constexpr u8 frame_pointer = BPF_REG_10;
constexpr u8 wide_load_code = BPF_LD | BPF_IMM | BPF_DW;
constexpr u8 call_code = BPF_JMP | BPF_CALL;

// BPF_MEMSX, which headers before Linux 6.6 lack.
constexpr u8 sign_extending_mode = 0x80;

// Bytes that are too few for a last instruction are left out.
inline std::vector<Instruction> instructions_in(Bytes code) {
  std::vector<Instruction> instructions(code.size() / sizeof(Instruction));
  for (size_t i = 0; i < instructions.size(); ++i) {
    instructions[i] = load<Instruction>(&code[i * sizeof(Instruction)]);
  }
  return instructions;
}

inline Error invalid(const Instruction& instruction) {
  return Error("invalid instruction: opcode {:#04x}, offset {}, immediate {}", instruction.code,
               instruction.off, instruction.imm);
}

}  // namespace perflet::ubpf
