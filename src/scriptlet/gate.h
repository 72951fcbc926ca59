#pragma once

#include "scriptlet/code.h"

// The code that perflet generates in front of a scriptlet's programs.
namespace perflet::scriptlet {

struct GateOptions {
  bool for_every_task = false;
  bool has_wide_result = false;
  bool keeps_samples = true;

  // The verifier would check a global function apart from its caller, and not as a program.
  u32 static_type = 0;
};

// Puts in front of the program the code that does this:
//
//   if (this CPU and this thread are recorded && program(record) != 0) tail_call(emit);
//   return 1;
//
// The kernel runs a tracepoint's program for every task, and a result of 0 would hide the event
// from all other tracers.
Code behind_gate(const Code& program, const GateOptions& options, const Linkage& linkage);

// The same for a probe, whose fetcher has run just before:
//
//   if (hit->is_ready && program(registers, hit->failed, a, b, c) != 0) tail_call(emit_hit);
Code behind_gate(const Code& program, const GateOptions& options, const Linkage& linkage,
                 const ProbeRecord& record);

// For a program on a sampling event, of whose result the kernel looks at only 32 bits:
//
//   return program(context) != 0;
Code with_narrow_result(const Code& program, const GateOptions& options);

// A program that pages in what a system call's arguments point to, and keeps no samples. It must
// be loaded as sleepable.
Code pager(const perflet_site& site, const Linkage& linkage);

// Jumps to `outside` unless this CPU and this thread are recorded. Leaves 1 in r7.
void check_scope(Assembler& code, bool for_every_task, const Linkage& linkage, Label outside);

}  // namespace perflet::scriptlet
