#pragma once

#include <span>

#include "base/fd.h"
#include "scriptlet/assembler.h"
#include "scriptlet/probe_record.h"
#include "scriptlet/runtime_layout.h"

namespace perflet::scriptlet {

// <perflet.h> declares its functions as the kernel functions of certain numbers. Compiled
// scriptlets hold those, so they never change.
constexpr s32 recorded_function = 0x70666c01;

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

// Whether it calls perflet_recorded.
bool asks_about_threads(const Code& code);

// Sets `target` to a number's value, or to a text's address.
void load_argument(Assembler& code, Register target, Register hit, const ProbeRecord::Slot& slot);

// Sets r0 to the perflet_hit that is being worked on, or to null. Uses 8 bytes of stack.
void find_hit(Assembler& code, bool is_in_kernel, bool may_create, const Linkage& linkage);

}  // namespace perflet::scriptlet
