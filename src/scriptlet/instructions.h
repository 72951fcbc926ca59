#pragma once

#include <linux/bpf.h>

#include <array>
#include <vector>

#include "base/integers.h"

// BPF instructions by name, for the little code that perflet generates.
namespace perflet::scriptlet {

using Instructions = std::vector<bpf_insn>;

// r0 is the result, r1 to r5 are arguments, and r6 to r9 survive calls.
enum Register : u8 { r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, frame };

namespace op {

constexpr u8 load_wide_code = BPF_LD | BPF_IMM | BPF_DW;
constexpr u8 call_code = BPF_JMP | BPF_CALL;
constexpr u8 copy_code = BPF_ALU64 | BPF_MOV | BPF_X;

constexpr bpf_insn compute(u8 operation, Register target, s32 operand) {
  return {
      .code = static_cast<u8>(BPF_ALU64 | operation | BPF_K), .dst_reg = target, .imm = operand};
}

constexpr bpf_insn compute(u8 operation, Register target, Register operand) {
  return {.code = static_cast<u8>(BPF_ALU64 | operation | BPF_X),
          .dst_reg = target,
          .src_reg = operand};
}

constexpr bpf_insn set(Register target, auto value) {
  return compute(BPF_MOV, target, value);
}

// Clears the upper half.
constexpr bpf_insn truncate(Register target) {
  return {.code = BPF_ALU | BPF_MOV | BPF_X, .dst_reg = target, .src_reg = target};
}

// `size` is BPF_B, BPF_H, BPF_W or BPF_DW.
constexpr bpf_insn load(u8 size, Register target, Register address, s16 offset = 0) {
  return {.code = static_cast<u8>(BPF_LDX | BPF_MEM | size),
          .dst_reg = target,
          .src_reg = address,
          .off = offset};
}

constexpr bpf_insn store(u8 size, Register address, s16 offset, Register value) {
  return {.code = static_cast<u8>(BPF_STX | BPF_MEM | size),
          .dst_reg = address,
          .src_reg = value,
          .off = offset};
}

constexpr bpf_insn store(u8 size, Register address, s16 offset, s32 value) {
  return {.code = static_cast<u8>(BPF_ST | BPF_MEM | size),
          .dst_reg = address,
          .off = offset,
          .imm = value};
}

constexpr bpf_insn add_atomically(Register address, s16 offset, Register amount) {
  return {
      .code = BPF_STX | BPF_ATOMIC | BPF_DW, .dst_reg = address, .src_reg = amount, .off = offset};
}

constexpr std::array<bpf_insn, 2> set_wide(Register target, s64 value) {
  return {{{.code = load_wide_code, .dst_reg = target, .imm = static_cast<s32>(value)},
           {.imm = static_cast<s32>(value >> 32)}}};
}

constexpr std::array<bpf_insn, 2> set_to_map(Register target, int map_fd) {
  return {{{.code = load_wide_code, .dst_reg = target, .src_reg = BPF_PSEUDO_MAP_FD, .imm = map_fd},
           {}}};
}

// The address of a byte in the only value of an array.
constexpr std::array<bpf_insn, 2> set_to_address(Register target, int map_fd, size_t offset) {
  return {
      {{.code = load_wide_code, .dst_reg = target, .src_reg = BPF_PSEUDO_MAP_VALUE, .imm = map_fd},
       {.imm = static_cast<s32>(offset)}}};
}

constexpr bpf_insn skip_if(u8 comparison, Register left, s32 right, s16 count = 0) {
  return {.code = static_cast<u8>(BPF_JMP | comparison | BPF_K),
          .dst_reg = left,
          .off = count,
          .imm = right};
}

constexpr bpf_insn skip_if(u8 comparison, Register left, Register right) {
  return {.code = static_cast<u8>(BPF_JMP | comparison | BPF_X), .dst_reg = left, .src_reg = right};
}

constexpr bpf_insn call_kernel(s32 function) {
  return {.code = call_code, .imm = function};
}

// For an instruction at index `from`.
constexpr bpf_insn call_local(size_t from, size_t to) {
  return {.code = call_code, .src_reg = BPF_PSEUDO_CALL, .imm = static_cast<s32>(to - from - 1)};
}

constexpr bpf_insn exit() {
  return {.code = BPF_JMP | BPF_EXIT};
}

constexpr bool calls_kernel(const bpf_insn& instruction, s32 function) {
  return instruction.code == call_code && instruction.src_reg == 0 && instruction.imm == function;
}

}  // namespace op

inline Instructions& operator<<(Instructions& code, const bpf_insn& instruction) {
  code.push_back(instruction);
  return code;
}

inline Instructions& operator<<(Instructions& code, const std::array<bpf_insn, 2>& wide) {
  return code << wide[0] << wide[1];
}

}  // namespace perflet::scriptlet
