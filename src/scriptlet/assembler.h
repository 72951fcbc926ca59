#pragma once

#include <vector>

#include "scriptlet/instructions.h"

namespace perflet::scriptlet {

// Instructions, with jumps to places that are marked later.
class Assembler {
 public:
  enum class Label : size_t {};

  Assembler& operator<<(const auto& instruction) {
    code_ << instruction;
    return *this;
  }

  Label new_label();
  void mark(Label label);

  void jump(Label label) { jump_with({.code = BPF_JMP | BPF_JA}, label); }

  // `right` is a register or a number.
  void jump_if(u8 comparison, Register left, auto right, Label label) {
    jump_with(op::skip_if(comparison, left, right), label);
  }

  size_t size() const { return code_.size(); }

  Instructions finish() &&;

 private:
  void jump_with(bpf_insn instruction, Label label);

  Instructions code_;
  std::vector<size_t> places_;
  std::vector<std::pair<size_t, Label>> jumps_;
};

using Label = Assembler::Label;

}  // namespace perflet::scriptlet
