#pragma once

#include <span>
#include <string_view>

#include "binary/unwind_rule.h"
#include "perfdata/sample.h"

namespace perflet::stacks {

// How a kind of processor's registers are sampled.
struct Processor {
  static constexpr u8 unnumbered = 0xff;

  struct Register {
    std::string_view name;  // As perf spells it.
    u8 number;              // DWARF's.
  };

  // `arch` is the header's. Null if its stacks cannot be unwound.
  static const Processor* find(std::string_view arch, u64 abi);

  binary::FrameRegisters decode(u64 mask, const perfdata::Words& values) const;

  binary::FrameConvention convention;

  // In the order of the bits of an attribute's mask.
  std::span<const Register> registers;
  u8 instruction_bit = 0;
};

}  // namespace perflet::stacks
