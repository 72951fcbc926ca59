#pragma once

#include <span>

#include "base/fd.h"
#include "scriptlet/assembler.h"
#include "scriptlet/probe_record.h"
#include "scriptlet/runtime_layout.h"

namespace perflet::scriptlet {

// A program as the kernel takes it. Objects built without -g have no functions and no lines.
struct Code {
  Instructions instructions;
  std::vector<bpf_func_info> functions;
  std::vector<bpf_line_info> lines;
};

// What generated code refers to.
struct Linkage {
  int scope_map = -1;
  int emitter_map = -1;
  int hit_emitter_map = -1;
  int kernel_hit_map = -1;
  int user_hit_map = -1;
  std::span<const Fd> legacy_maps;

  // If not 0, the id of the cgroup outside which no task is recorded.
  u64 cgroup = 0;

  // The BTF type that a generated function is given.
  u32 builtin_type = 0;
};

// Points `code` at its legacy maps, and adds the functions of <perflet.h> that it calls. `record`
// is null unless the code is for a probe.
Code link(Code code, const Linkage& linkage, const ProbeRecord* record = nullptr);

// The first instruction that asks for an argument which `record` lacks, or for one of another kind.
std::optional<u32> find_unknown_argument(const Code& code, const ProbeRecord* record);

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

// Whether it calls perflet_recorded.
bool asks_about_threads(const Code& code);

// A program that pages in what a system call's arguments point to, and keeps no samples. It must
// be loaded as sleepable.
Code pager(const perflet_site& site, const Linkage& linkage);

// Jumps to `outside` unless this CPU and this thread are recorded. Leaves 1 in r7.
void check_scope(Assembler& code, bool for_every_task, const Linkage& linkage, Label outside);

// Sets r0 to the perflet_hit that is being worked on, or to null. Uses 8 bytes of stack.
void find_hit(Assembler& code, bool is_in_kernel, bool may_create, const Linkage& linkage);

}  // namespace perflet::scriptlet
