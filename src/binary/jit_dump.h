#pragma once

#include <vector>

#include "base/byte_order.h"
#include "binary/unwind_rule.h"

namespace perflet::binary {

// What a runtime has logged of the code that it generated. All of it is views of the file.
class JitDump {
 public:
  struct Function {
    std::string_view name;
    Bytes code;
    u64 first_address = 0;
    Bytes lines;

    // An .eh_frame and its index, as if they followed the code at the next multiple of 8, and how
    // much of them is really there in memory.
    Bytes eh_frame;
    Bytes eh_frame_index;
    u64 mapped_unwinding_size = 0;
  };

  // That a function is at an address from a time on.
  struct Placement {
    u64 time = 0;
    u64 address = 0;
    u32 function = 0;
  };

  struct Line {
    u64 offset = 0;  // In the code.
    u32 number = 0;
    std::string_view file;
  };

  // Throws unless it starts as a dump does. What precedes a damaged or unfinished entry is kept.
  explicit JitDump(Bytes file);

  u16 machine() const { return machine_; }

  // If not, its times are by CLOCK_MONOTONIC.
  bool counts_cycles() const { return counts_cycles_; }

  // If not, its last entry is unfinished or one is damaged.
  bool is_whole() const { return is_whole_; }

  // In the order of the file.
  std::span<const Function> functions() const { return functions_; }
  std::span<const Placement> placements() const { return placements_; }

  u64 offset_of(const Function& function) const { return function.code.data() - file_.data(); }

  // By an offset in the file, which is in the code of one of them.
  const Function& function_at(u64 offset) const;

  // In the order of their offsets.
  std::vector<Line> lines_of(const Function& function) const;

  std::optional<UnwindRule> rule_at(u64 offset) const;

 private:
  class Parser;

  Bytes file_;
  ByteOrder order_ = ByteOrder::little;
  u16 machine_ = 0;
  bool counts_cycles_ = false;
  bool is_whole_ = true;
  u64 line_bias_ = 0;
  std::vector<Function> functions_;
  std::vector<Placement> placements_;
};

}  // namespace perflet::binary
