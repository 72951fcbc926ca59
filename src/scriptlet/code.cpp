#include "scriptlet/code.h"

namespace perflet::scriptlet {
namespace {

// <perflet.h> declares perflet_recorded() as the kernel function of this number. Compiled
// scriptlets hold it, so it never changes.
constexpr s32 recorded_function = 0x70666c01;

void append_recorded_function(Code& code, const Linkage& linkage) {
  const u32 start = code.instructions.size();
  if (!code.functions.empty()) code.functions.push_back({start, linkage.builtin_type});
  if (!code.lines.empty()) code.lines.emplace_back(code.lines.front()).insn_off = start;

  // return tid < PERFLET_MAX_TID && recorded[tid / 64] >> tid % 64 & 1;
  code.instructions << op::truncate(r1) << op::set(r0, 0)
                    << op::skip_if(BPF_JLT, r1, PERFLET_MAX_TID, 1) << op::exit() << op::set(r2, r1)
                    << op::compute(BPF_RSH, r2, 6) << op::compute(BPF_LSH, r2, 3)
                    << op::set_to_address(r0, linkage.scope_map, offsetof(perflet_scope, recorded))
                    << op::compute(BPF_ADD, r0, r2) << op::load(BPF_DW, r0, r0)
                    << op::compute(BPF_AND, r1, 63) << op::compute(BPF_RSH, r0, r1)
                    << op::compute(BPF_AND, r0, 1) << op::exit();
}

// Uses no stack, so that as much as possible is left to the program.
Instructions gate(const GateOptions& options, const Linkage& linkage) {
  Instructions code;
  std::vector<size_t> ways_out;
  const auto leave_if = [&](bpf_insn condition) {
    ways_out.push_back(code.size());
    code << condition;
  };

  code << op::set(r6, r1) << op::call_kernel(BPF_FUNC_get_smp_processor_id)
       << op::compute(BPF_AND, r0, PERFLET_MAX_CPUS - 1)
       << op::set_to_address(r1, linkage.scope_map, offsetof(perflet_scope, cpu_is_recorded))
       << op::compute(BPF_ADD, r1, r0) << op::load(BPF_B, r7, r1);
  leave_if(op::skip_if(BPF_JEQ, r7, 0));

  if (!options.for_every_task) {
    code << op::call_kernel(BPF_FUNC_get_current_pid_tgid) << op::set(r1, r0)
         << op::call_kernel(recorded_function);
    leave_if(op::skip_if(BPF_JEQ, r0, 0));
  }

  code << op::set(r1, r6);
  const size_t call = code.size();
  code << bpf_insn{};
  if (options.keeps_samples) {
    if (!options.has_wide_result) code << op::truncate(r0);
    // This makes r7 zero without the verifier knowing. Older ones overlook that a tail call can
    // supply the result, and would remove the rest if the program's own is always 0.
    code << op::compute(BPF_SUB, r7, 1);
    leave_if(op::skip_if(BPF_JEQ, r0, r7));
    code << op::set(r1, r6) << op::set_to_map(r2, linkage.emitter_map) << op::set(r3, 0)
         << op::call_kernel(BPF_FUNC_tail_call);
  }

  for (const size_t jump : ways_out) code[jump].off = static_cast<s16>(code.size() - jump - 1);
  code << op::set(r0, 1) << op::exit();
  code[call] = op::call_local(call, code.size());
  return code;
}

}  // namespace

Code link(Code code, const Linkage& linkage) {
  const size_t end = code.instructions.size();
  bool asks_recorded = false;
  for (size_t index = 0; index < end; ++index) {
    bpf_insn& instruction = code.instructions[index];
    if (op::calls_kernel(instruction, recorded_function)) {
      instruction = op::call_local(index, end);
      asks_recorded = true;
    } else if (instruction.code == op::load_wide_code &&
               instruction.src_reg == BPF_PSEUDO_MAP_IDX &&
               static_cast<u32>(instruction.imm) < linkage.legacy_maps.size()) {
      instruction.src_reg = BPF_PSEUDO_MAP_FD;
      instruction.imm = linkage.legacy_maps[instruction.imm].get();
    }
  }
  if (asks_recorded) append_recorded_function(code, linkage);
  return code;
}

Code behind_gate(const Code& program, const GateOptions& options, const Linkage& linkage) {
  Code code{.instructions = gate(options, linkage)};
  const u32 shift = code.instructions.size();
  code.instructions.insert(code.instructions.end(), program.instructions.begin(),
                           program.instructions.end());

  // The gate takes over the program's name and first line.
  if (!program.functions.empty()) {
    code.functions = {program.functions.front()};
    for (const bpf_func_info& function : program.functions) {
      code.functions.emplace_back(function).insn_off += shift;
    }
    code.functions[1].type_id = options.static_type;
  }
  if (!program.lines.empty()) {
    code.lines = {program.lines.front()};
    for (const bpf_line_info& line : program.lines) code.lines.emplace_back(line).insn_off += shift;
  }
  return code;
}

Code pager(const perflet_site& site, const Linkage& linkage) {
  constexpr s32 size = PERFLET_USER_ARGUMENT_SIZE + 1;

  Code code;
  code.instructions << op::set(r6, r1);
  for (const perflet_user_argument& argument :
       std::span(site.user_arguments, site.user_argument_count)) {
    code.instructions << op::set(r1, frame) << op::compute(BPF_ADD, r1, -size) << op::set(r2, size)
                      << op::load(BPF_DW, r3, r6, static_cast<s16>(argument.pointer_offset))
                      << op::call_kernel(BPF_FUNC_copy_from_user);
  }
  code.instructions << op::exit();
  return link(behind_gate(code, {.keeps_samples = false}, linkage), linkage);
}

}  // namespace perflet::scriptlet
