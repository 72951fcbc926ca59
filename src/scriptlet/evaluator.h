#pragma once

#include "binary/expression.h"
#include "scriptlet/assembler.h"

namespace perflet::scriptlet {

// Generates the code that computes expressions, in a program whose context is in r6.
class Evaluator {
 public:
  // The stack below `stack_top` is its own. A program's memory is read by sleepable code.
  Evaluator(Assembler& code, bool is_in_kernel, s16 stack_top)
      : code_(code), is_in_kernel_(is_in_kernel), stack_top_(stack_top) {}

  // Leaves the value in r0, or jumps to `fault`.
  void evaluate(const binary::Expression& expression, Label fault) {
    evaluate(expression, fault, 1);
  }

  // Copies r2 bytes from the address in r3 to that in r1. Leaves 0 in r0 if it could.
  void copy();

  // The same for a string of at most r2 bytes. A negative r0 means that it could not.
  void copy_string();

 private:
  void evaluate(const binary::Expression& expression, Label fault, int depth);
  void combine(binary::Expression::Kind kind);
  void call_by_address(bpf_func_id for_user, bpf_func_id for_kernel);

  Assembler& code_;
  bool is_in_kernel_;
  s16 stack_top_;
};

}  // namespace perflet::scriptlet
