#include "scriptlet/assembler.h"

#include <utility>

#include "base/error.h"

namespace perflet::scriptlet {

Label Assembler::new_label() {
  places_.push_back(0);
  return Label{places_.size() - 1};
}

void Assembler::mark(Label label) {
  places_[std::to_underlying(label)] = code_.size();
}

void Assembler::jump_with(bpf_insn instruction, Label label) {
  jumps_.emplace_back(code_.size(), label);
  code_ << instruction;
}

Instructions Assembler::finish() && {
  for (const auto& [from, label] : jumps_) {
    const auto distance = static_cast<s64>(places_[std::to_underlying(label)] - from - 1);
    if (!std::in_range<s16>(distance)) throw Error("the code for one place is too long for BPF");
    code_[from].off = static_cast<s16>(distance);
  }
  return std::move(code_);
}

}  // namespace perflet::scriptlet
