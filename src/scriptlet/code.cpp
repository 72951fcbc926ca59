#include "scriptlet/code.h"

#include <algorithm>
#include <map>

namespace perflet::scriptlet {
namespace {

// The top byte of such a number as `recorded_function`, whose others are the hash of an argument's
// name.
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
  for (const ProbeRecord::Slot& slot : slots_of(record)) {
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

// Returns where it starts.
size_t append_function(Code& code, const Instructions& function, const Linkage& linkage) {
  const u32 start = code.instructions.size();
  if (!code.functions.empty()) code.functions.push_back({start, linkage.builtin_type});
  if (!code.lines.empty()) code.lines.emplace_back(code.lines.front()).insn_off = start;
  code.instructions.append_range(function);
  return start;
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

void load_argument(Assembler& code, Register target, Register hit, const ProbeRecord::Slot& slot) {
  if (slot.is_text()) {
    code << op::set(target, hit) << op::compute(BPF_ADD, target, in_hit(slot.value_offset));
  } else {
    code << op::load(BPF_DW, target, hit, in_hit(slot.value_offset));
  }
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

bool asks_about_threads(const Code& code) {
  return std::ranges::any_of(code.instructions, [](const bpf_insn& instruction) {
    return op::calls_kernel(instruction, recorded_function);
  });
}

}  // namespace perflet::scriptlet
