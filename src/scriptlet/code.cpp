#include "scriptlet/code.h"

#include <algorithm>
#include <map>

namespace perflet::scriptlet {
namespace {

// <perflet.h> declares its functions as the kernel functions of these numbers. Compiled scriptlets
// hold them, so they never change.
constexpr s32 recorded_function = 0x70666c01;

// The top byte of a number whose others are the hash of an argument's name.
enum class Query : u8 { number = 0x71, text = 0x72, unread = 0x73 };

u32 hash_of(std::string_view name) {
  u32 hash = 2166136261;
  for (const u8 letter : name) hash = (hash ^ letter) * 16777619;
  return hash & 0xffffff;
}

std::optional<Query> query_in(const bpf_insn& instruction) {
  const auto query = static_cast<Query>(instruction.imm >> 24);
  const bool is_one = op::calls_kernel(instruction, instruction.imm) && query >= Query::number &&
                      query <= Query::unread;
  return is_one ? std::optional(query) : std::nullopt;
}

const ProbeRecord::Slot* slot_asked_for(const bpf_insn& call, const ProbeRecord* record) {
  for (const auto& slot :
       record != nullptr ? record->slots() : std::span<const ProbeRecord::Slot>()) {
    const bool fits =
        query_in(call) == Query::unread || (query_in(call) == Query::text) == slot.is_text();
    if (hash_of(slot.field.name) == (call.imm & 0xffffffU) && fits) return &slot;
  }
  return nullptr;
}

// return tid < PERFLET_MAX_TID && recorded[tid / 64] >> tid % 64 & 1;
Instructions recorded(const Linkage& linkage) {
  Instructions code;
  code << op::truncate(r1) << op::set(r0, 0) << op::skip_if(BPF_JLT, r1, PERFLET_MAX_TID, 1)
       << op::exit() << op::set(r2, r1) << op::compute(BPF_RSH, r2, 6)
       << op::compute(BPF_LSH, r2, 3)
       << op::set_to_address(r0, linkage.scope_map, offsetof(perflet_scope, recorded))
       << op::compute(BPF_ADD, r0, r2) << op::load(BPF_DW, r0, r0) << op::compute(BPF_AND, r1, 63)
       << op::compute(BPF_RSH, r0, r1) << op::compute(BPF_AND, r0, 1) << op::exit();
  return code;
}

void load_argument(Assembler& code, Register target, Register hit, const ProbeRecord::Slot& slot) {
  if (slot.is_text()) {
    code << op::set(target, hit) << op::compute(BPF_ADD, target, in_hit(slot.value_offset));
  } else {
    code << op::load(BPF_DW, target, hit, in_hit(slot.value_offset));
  }
}

Instructions argument(const bpf_insn& call, const ProbeRecord& record, const Linkage& linkage) {
  const ProbeRecord::Slot& slot = *slot_asked_for(call, &record);
  Assembler code;
  if (record.is_for_filter()) {
    code << op::set(r0, r1);
  } else {
    const Label found = code.new_label();
    find_hit(code, record.is_in_kernel(), false, linkage);
    code.jump_if(BPF_JNE, r0, 0, found);

    // The gate has found it, but the verifier does not know that.
    if (query_in(call) == Query::text) {
      code << op::set_to_address(r0, linkage.scope_map, offsetof(perflet_scope, zeros));
    }
    code << op::exit();
    code.mark(found);
  }

  if (query_in(call) == Query::unread) {
    code << op::load(BPF_W, r0, r0, in_hit(ProbeRecord::unread_offset))
         << op::compute(BPF_RSH, r0, static_cast<s32>(slot.index)) << op::compute(BPF_AND, r0, 1);
  } else {
    load_argument(code, r0, r0, slot);
  }
  code << op::exit();
  return std::move(code).finish();
}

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

// Returns where it starts.
size_t append_function(Code& code, const Instructions& function, const Linkage& linkage) {
  const u32 start = code.instructions.size();
  if (!code.functions.empty()) code.functions.push_back({start, linkage.builtin_type});
  if (!code.lines.empty()) code.lines.emplace_back(code.lines.front()).insn_off = start;
  code.instructions.insert(code.instructions.end(), function.begin(), function.end());
  return start;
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
  code.instructions.insert(code.instructions.end(), program.instructions.begin(),
                           program.instructions.end());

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

Code link(Code code, const Linkage& linkage, const ProbeRecord* record) {
  std::map<s32, size_t> starts;
  for (size_t index = 0, end = code.instructions.size(); index < end; ++index) {
    const bpf_insn instruction = code.instructions[index];
    if (op::calls_kernel(instruction, recorded_function) || query_in(instruction)) {
      const auto [start, is_new] = starts.try_emplace(instruction.imm);
      if (is_new) {
        start->second = append_function(
            code,
            query_in(instruction) ? argument(instruction, *record, linkage) : recorded(linkage),
            linkage);
      }
      code.instructions[index] = op::call_local(index, start->second);
    } else if (instruction.code == op::load_wide_code &&
               instruction.src_reg == BPF_PSEUDO_MAP_IDX &&
               static_cast<u32>(instruction.imm) < linkage.legacy_maps.size()) {
      code.instructions[index].src_reg = BPF_PSEUDO_MAP_FD;
      code.instructions[index].imm = linkage.legacy_maps[instruction.imm].get();
    }
  }
  return code;
}

std::optional<u32> find_unknown_argument(const Code& code, const ProbeRecord* record) {
  for (u32 index = 0; const bpf_insn& instruction : code.instructions) {
    if (query_in(instruction) && slot_asked_for(instruction, record) == nullptr) return index;
    ++index;
  }
  return std::nullopt;
}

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

void find_hit(Assembler& code, bool is_in_kernel, bool may_create, const Linkage& linkage) {
  if (is_in_kernel) {
    code << op::set_to_map(r1, linkage.kernel_hit_map)
         << op::set_to_address(r2, linkage.scope_map, offsetof(perflet_scope, zeros))
         << op::call_kernel(BPF_FUNC_map_lookup_elem);
    return;
  }

  constexpr s16 key = -8;
  const auto call_on_key = [&](bpf_func_id function) {
    code << op::set_to_map(r1, linkage.user_hit_map) << op::set(r2, frame)
         << op::compute(BPF_ADD, r2, key) << op::call_kernel(function);
  };
  code << op::call_kernel(BPF_FUNC_get_current_pid_tgid) << op::store(BPF_W, frame, key, r0);
  call_on_key(BPF_FUNC_map_lookup_elem);
  if (!may_create) return;

  const Label found = code.new_label();
  code.jump_if(BPF_JNE, r0, 0, found);
  code << op::set_to_address(r3, linkage.scope_map, offsetof(perflet_scope, zeros))
       << op::set(r4, BPF_ANY);
  call_on_key(BPF_FUNC_map_update_elem);
  call_on_key(BPF_FUNC_map_lookup_elem);
  code.mark(found);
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

bool asks_about_threads(const Code& code) {
  return std::ranges::any_of(code.instructions, [](const bpf_insn& instruction) {
    return op::calls_kernel(instruction, recorded_function);
  });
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
