#include "scriptlet/gate.h"

namespace perflet::scriptlet {
namespace {

// Tries the task's cgroups from the root down, since a cgroup namespace hides how deep one is. The
// kernel's own test needs a kind of map that sleepable programs may not have.
void check_cgroup(Assembler& code, u64 cgroup, Label outside) {
  constexpr s32 deepest = 64;

  const Label next = code.new_label();
  const Label inside = code.new_label();
  code << op::set(r7, 0);
  code.mark(next);
  code << op::set(r1, r7) << op::call_kernel(BPF_FUNC_get_current_ancestor_cgroup_id)
       << op::set_wide(r1, static_cast<s64>(cgroup));
  code.jump_if(BPF_JEQ, r0, r1, inside);
  code.jump_if(BPF_JEQ, r0, 0, outside);
  code << op::compute(BPF_ADD, r7, 1);
  code.jump_if(BPF_JLE, r7, deepest, next);
  code.jump(outside);
  code.mark(inside);
}

// The part of a gate from the call of the program on. r6 is the context, and r7 is 1. Gates use
// next to no stack, so that as much as possible is left to the program.
Instructions close_gate(Assembler code, Label out, const GateOptions& options, int emitter,
                        s32 result) {
  const size_t call = code.size();
  code << bpf_insn{};
  if (options.keeps_samples) {
    if (!options.has_wide_result) code << op::truncate(r0);
    // This makes r7 zero without the verifier knowing. Older ones overlook that a tail call can
    // supply the result, and would remove the rest if the program's own is always 0.
    code << op::compute(BPF_SUB, r7, 1);
    code.jump_if(BPF_JEQ, r0, r7, out);
    code << op::set(r1, r6) << op::set_to_map(r2, emitter) << op::set(r3, 0)
         << op::call_kernel(BPF_FUNC_tail_call);
  }
  code.mark(out);
  code << op::set(r0, result) << op::exit();

  Instructions gate = std::move(code).finish();
  gate[call] = op::call_local(call, gate.size());
  return gate;
}

// The gate takes over the program's name and first line.
Code join(Instructions gate, const Code& program, u32 static_type) {
  Code code{.instructions = std::move(gate)};
  const u32 shift = code.instructions.size();
  code.instructions.append_range(program.instructions);

  if (!program.functions.empty()) {
    code.functions = {program.functions.front()};
    for (const bpf_func_info& function : program.functions) {
      code.functions.emplace_back(function).insn_off += shift;
    }
    code.functions[1].type_id = static_type;
  }
  if (!program.lines.empty()) {
    code.lines = {program.lines.front()};
    for (const bpf_line_info& line : program.lines) code.lines.emplace_back(line).insn_off += shift;
  }
  return code;
}

}  // namespace

void check_scope(Assembler& code, bool for_every_task, const Linkage& linkage, Label outside) {
  if (linkage.cgroup != 0) check_cgroup(code, linkage.cgroup, outside);
  code << op::call_kernel(BPF_FUNC_get_smp_processor_id)
       << op::compute(BPF_AND, r0, PERFLET_MAX_CPUS - 1)
       << op::set_to_address(r1, linkage.scope_map, offsetof(perflet_scope, cpu_is_recorded))
       << op::compute(BPF_ADD, r1, r0) << op::load(BPF_B, r7, r1);
  code.jump_if(BPF_JEQ, r7, 0, outside);
  if (for_every_task) return;

  code << op::call_kernel(BPF_FUNC_get_current_pid_tgid) << op::set(r1, r0)
       << op::call_kernel(recorded_function);
  code.jump_if(BPF_JEQ, r0, 0, outside);
}

Code behind_gate(const Code& program, const GateOptions& options, const Linkage& linkage) {
  Assembler code;
  const Label out = code.new_label();
  code << op::set(r6, r1);
  check_scope(code, options.for_every_task, linkage, out);
  code << op::set(r1, r6);
  return join(close_gate(std::move(code), out, options, linkage.emitter_map, 1), program,
              options.static_type);
}

Code behind_gate(const Code& program, const GateOptions& options, const Linkage& linkage,
                 const ProbeRecord& record) {
  Assembler code;
  const Label out = code.new_label();
  code << op::set(r6, r1);
  find_hit(code, record.is_in_kernel(), false, linkage);
  code.jump_if(BPF_JEQ, r0, 0, out);
  code << op::load(BPF_DW, r7, r0, offsetof(perflet_hit, is_ready));
  code.jump_if(BPF_JEQ, r7, 0, out);
  code << op::store(BPF_DW, r0, offsetof(perflet_hit, is_ready), 0);

  // r1 becomes all ones, or zero if a read has failed.
  code << op::load(BPF_DW, r2, r0, offsetof(perflet_hit, failed)) << op::set(r1, r2)
       << op::compute(BPF_SUB, r1, 1);
  for (size_t index = 0; const Register parameter : {r3, r4, r5}) {
    if (index == record.slots().size()) {
      code << op::set(parameter, 0);
      continue;
    }
    const ProbeRecord::Slot& slot = record.slots()[index++];
    load_argument(code, parameter, r0, slot);
    if (!slot.is_text()) code << op::compute(BPF_AND, parameter, r1);
  }
  code << op::set(r1, record.is_for_filter() ? r0 : r6);

  // The event is perflet's own, so nobody loses by a result of 0, which spares the kernel the rest.
  return join(close_gate(std::move(code), out, options, linkage.hit_emitter_map, 0), program,
              options.static_type);
}

Code with_narrow_result(const Code& program, const GateOptions& options) {
  Instructions gate;
  gate << bpf_insn{} << op::skip_if(BPF_JEQ, r0, 0, 1) << op::set(r0, 1) << op::exit();
  gate[0] = op::call_local(0, gate.size());
  return join(std::move(gate), program, options.static_type);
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
