#include "scriptlet/relocations.h"

#include <algorithm>
#include <bitset>

#include "base/error.h"
#include "scriptlet/instructions.h"
#include "scriptlet/object_sections.h"
#include "scriptlet/ubpf_parts.h"

namespace perflet::scriptlet {
namespace {

using binary::Symbol;

// The kernel has no function of this number, so the verifier refuses a program that reaches it.
constexpr s32 no_such_function = INT32_MAX;

bool takes_map_first(const bpf_insn& call) {
  return op::calls_kernel(call, BPF_FUNC_map_lookup_elem) ||
         op::calls_kernel(call, BPF_FUNC_map_update_elem) ||
         op::calls_kernel(call, BPF_FUNC_map_delete_elem);
}

// Whether the address that `code` starts by loading goes straight to a map function. The verifier
// catches the less direct cases, but cannot name the variable.
bool is_used_as_map(Bytes code) {
  std::bitset<16> holders;
  holders[load<bpf_insn>(code.data()).dst_reg] = true;
  for (size_t at = 2 * sizeof(bpf_insn); at + sizeof(bpf_insn) <= code.size();
       at += sizeof(bpf_insn)) {
    const auto instruction = load<bpf_insn>(&code[at]);
    const int kind = BPF_CLASS(instruction.code);
    if (kind == BPF_JMP || kind == BPF_JMP32) return takes_map_first(instruction) && holders[r1];
    if (kind == BPF_ST || kind == BPF_STX || instruction.code == 0) continue;
    holders[instruction.dst_reg] =
        instruction.code == op::copy_code && holders[instruction.src_reg];
  }
  return false;
}

// A reference to a static variable is to its section, with the offset in the instruction.
std::string_view variable_at(std::span<const Symbol> symbols, const Symbol& target, u64 offset) {
  const auto found = std::ranges::find_if(symbols, [&](const Symbol& symbol) {
    return symbol.entry.st_shndx == target.entry.st_shndx && symbol.entry.st_value == offset &&
           !symbol.name.empty();
  });
  return target.name.empty() && found != symbols.end() ? found->name : target.name;
}

Error not_a_map(std::string_view variable) {
  return Error("`{}` is used as a map, but is not one", variable)
      .note("a map is defined with SEC(\".maps\") or SEC(\"maps\")");
}

}  // namespace

void Relocator::refuse_any(Bytes table, const binary::Section& data) const {
  if (table.size() < sizeof(Elf64_Rel)) return;

  const u64 offset = load<Elf64_Rel>(table.data()).r_offset;
  const auto holder = std::ranges::find_if(symbols, [&](const Symbol& symbol) {
    return symbol.entry.st_shndx == data.index &&
           offset - symbol.entry.st_value < symbol.entry.st_size;
  });
  throw Error("`{}` is initialised with a pointer, which BPF data cannot hold",
              holder != symbols.end() ? holder->name : data.name)
      .note("store the text itself, as in `const char name[] = ...` or `const char names[][16]`");
}

size_t Relocator::apply(MutableBytes table, MutableBytes code) const {
  size_t kept = 0;
  for (const auto& [relocation, target] : relocations_in(table, symbols)) {
    if (relocation.r_offset / sizeof(bpf_insn) >= code.size() / sizeof(bpf_insn) ||
        relocation.r_offset % sizeof(bpf_insn) != 0) {
      throw stray_relocation();
    }
    const Symbol& symbol = *target;
    const MutableBytes site = code.subspan(relocation.r_offset);
    auto instruction = load<bpf_insn>(site.data());
    const bool is_address = instruction.code == op::load_wide_code;
    const u64 offset = symbol.entry.st_value + instruction.imm;

    if (symbol.entry.st_shndx == legacy_section) {
      const auto map = std::ranges::find(legacy_maps, offset, &LegacyMap::offset);
      if (!is_address || map == legacy_maps.end()) {
        throw Error("a reference into `{}` is not to the start of a map",
                    symbol.name.empty() ? "maps" : symbol.name);
      }
      instruction.src_reg = BPF_PSEUDO_MAP_IDX;
      instruction.imm = static_cast<s32>(map - legacy_maps.begin());
      store(site.data(), instruction);
    } else if (is_ubpf_function(symbol)) {
      instruction.src_reg = 0;
      instruction.imm = no_such_function;
      store(site.data(), instruction);
    } else if (is_address && symbol.entry.st_shndx != modern_section && is_used_as_map(site)) {
      throw not_a_map(variable_at(symbols, symbol, offset));
    } else {
      store(&table[kept], relocation);
      kept += sizeof relocation;
    }
  }
  return kept;
}

}  // namespace perflet::scriptlet
