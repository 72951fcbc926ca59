#pragma once

#include <span>
#include <string>
#include <vector>

#include "probe/arguments.h"
#include "probe/functions.h"

namespace perflet::probe {

// An instruction to stop at, and how to read the arguments there.
struct Stop {
  u64 address = 0;
  std::vector<Reading> readings;

  // At the start of a function out of line: what the stack pointer was at its entry.
  binary::Expression stack_pointer;

  // Elsewhere: the jumps that come to the stop again, but not to the place that it stands for.
  std::vector<binary::Instruction> repeats;
};

// Chooses stops in an executable.
class StopFinder {
 public:
  // `declarations` serves code that has no debug information.
  StopFinder(const binary::Executable& file, const binary::Declarations& declarations,
             std::span<const Argument> arguments)
      : file_(file), declarations_(declarations), arguments_(arguments) {}

  // One that each call of a copy out of line passes once. `place` is for messages.
  Stop at_entry(const Copy& copy, std::string_view place) const;

  // The same stop, or a later one that is as good and that the kernel need not single-step. In a
  // virtual machine that can cost a sixth as much.
  Stop cheapest(Stop at_entry, const Copy& copy) const;

  // The first from `start` on that can bear a probe and has the arguments, of those that are passed
  // exactly when `start` is. `copy` is the innermost there.
  Stop near(binary::CodePoint start, const Copy& copy, std::string_view place) const;

  // Whichever of those two suits the start of `copy`.
  Stop at_start(const Copy& copy, std::string_view place) const;

  Stop exactly_at(u64 address, const Copy& copy, std::string_view place) const;

  // For `$retval` and globals.
  std::vector<Reading> at_return(const Copy& copy, std::string_view place) const;

 private:
  class Scope;

  // An instruction near a function's entry, and what those before it have done.
  struct Start {
    u64 address = 0;
    bool has_changed_registers = false;
    bool has_changed_memory = false;
  };

  Reading trace_to_entry(const Argument& argument, const Copy& copy, const Scope& scope) const;
  Stop first_with_arguments(binary::CodePoint start, const Copy& copy,
                            std::string_view place) const;
  u64 frame_ready_at(const Copy& copy) const;
  std::optional<Stop> after_prologue(const Copy& copy, std::string_view place) const;
  Start first_to_bear_a_probe(const Copy& copy, std::string_view place) const;
  std::vector<binary::Instruction> straight_line(u64 start, const Copy& copy) const;

  const binary::Executable& file_;
  const binary::Declarations& declarations_;
  std::span<const Argument> arguments_;
};

}  // namespace perflet::probe
