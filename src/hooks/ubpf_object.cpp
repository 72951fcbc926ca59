#include "hooks/ubpf_object.h"

#include <algorithm>

#include "base/text.h"
#include "binary/elf_file.h"
#include "hooks/ubpf_functions.h"
#include "hooks/ubpf_lines.h"
#include "scriptlet/object_sections.h"
#include "scriptlet/source_line.h"
#include "scriptlet/ubpf_parts.h"

namespace perflet::hooks {
namespace {

using binary::ElfFile;
using binary::Section;
using binary::Symbol;
using ubpf::Instruction;

bool holds_data(const Section& section) {
  return std::ranges::any_of(std::array{".bss", ".data", ".rodata"},
                             [&](const char* kind) { return section.name.starts_with(kind); });
}

void set_wide_value(std::span<Instruction> wide_load, u64 value) {
  wide_load[0].imm = static_cast<s32>(value);
  wide_load[1].imm = static_cast<s32>(value >> 32);
}

class Linker {
 public:
  Linker(const ElfFile& elf, const SharedState& state) : elf_(elf), state_(state) {}

  UbpfObject run() && {
    for (const Section& section : elf_.sections()) {
      if (section.header.sh_type == SHT_SYMTAB) symbols_ = elf_.symbols(section);
      if (scriptlet::holds_ubpf_hooks(section) || section.name == ".text") place_code(section);
      if (holds_data(section)) place_data(section);
    }
    for (const Section& section : elf_.sections()) {
      if (section.header.sh_type == SHT_REL) relocate(section);
    }
    list_functions();
    read_debug_info();
    return std::move(object_);
  }

 private:
  const Section* section_at(size_t index) const {
    const auto found = std::ranges::find(elf_.sections(), index, &Section::index);
    return found != elf_.sections().end() ? &*found : nullptr;
  }

  std::string_view section_name(size_t index) const {
    const Section* section = section_at(index);
    return section != nullptr ? section->name : "";
  }

  // Nothing unless the section's code has been placed.
  std::optional<u32> position_of(size_t section, u64 offset) const {
    const auto start = code_starts_.find(section_name(section));
    if (start == code_starts_.end()) return std::nullopt;
    return start->second + offset / sizeof(Instruction);
  }

  void place_code(const Section& section) {
    auto& all = object_.code.instructions;
    code_starts_[section.name] = all.size();
    all.append_range(ubpf::instructions_in(elf_.content(section)));
  }

  void place_data(const Section& section) {
    MutableBytes bytes = state_.section(section.name);
    if (bytes.empty()) {
      bytes = object_.private_data.emplace_back(section.header.sh_size);
      if (section.header.sh_type != SHT_NOBITS) {
        std::ranges::copy(elf_.content(section), bytes.begin());
      }
    }
    data_addresses_[section.index] = ubpf::address_of(bytes.data());
    if (section.name.starts_with(".rodata")) {
      object_.memory.add_read_only(bytes);
    } else {
      object_.memory.add_writable(bytes);
    }
  }

  void relocate(const Section& table) {
    const std::span<Instruction> code = object_.code.instructions;
    for (const auto& relocation : scriptlet::relocations_in(elf_.content(table), symbols_)) {
      const auto site = position_of(table.header.sh_info, relocation.entry.r_offset);
      if (!site) return;

      // Even a call is followed by something, so every site has two instructions.
      if (size_t{*site} + 1 >= code.size()) throw scriptlet::stray_relocation();
      const Symbol& target = *relocation.target;
      Instruction& instruction = code[*site];
      if (instruction.code == ubpf::call_code && resolve_call(instruction, *site, target)) continue;
      if (const auto address = address_of(target, instruction.imm);
          address && instruction.code == ubpf::wide_load_code) {
        set_wide_value(code.subspan(*site), *address);
      } else {
        instruction = {};
        object_.unresolved[*site] =
            target.name.empty() ? section_name(target.entry.st_shndx) : target.name;
      }
    }
  }

  bool resolve_call(Instruction& call, u32 site, const Symbol& target) const {
    if (scriptlet::is_ubpf_function(target)) {
      call = {.code = ubpf::call_code, .imm = ubpf_function_number(target.name)};
      return true;
    }
    // The immediate counts from the symbol, and is to count from the call.
    const auto position = position_of(target.entry.st_shndx, target.entry.st_value);
    if (position) call.imm = static_cast<s32>(*position + call.imm - site);
    return position.has_value();
  }

  // A reference to anything static is to its section, with the offset as the addend.
  std::optional<u64> address_of(const Symbol& target, s32 addend) const {
    if (scriptlet::is_ubpf_function(target)) return ubpf_function_number(target.name);

    const size_t section = target.entry.st_shndx;
    const u64 offset = target.entry.st_value + addend;
    if (data_addresses_.contains(section)) return data_addresses_.at(section) + offset;
    if (section_name(section) != "maps" && section_name(section) != ".maps") return std::nullopt;

    for (const Symbol& symbol : symbols_) {
      if (symbol.entry.st_shndx != section || symbol.entry.st_value != offset) continue;
      if (const MapAccess* map = state_.find_map(symbol.name)) return handle_of(*map);
    }
    return std::nullopt;
  }

  void list_functions() {
    for (const Symbol& symbol : symbols_) {
      const auto start = position_of(symbol.entry.st_shndx, symbol.entry.st_value);
      if (!start || GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC) continue;

      object_.function_names[*start] = symbol.name;
      std::string_view name = section_name(symbol.entry.st_shndx);
      if (remove_prefix(name, scriptlet::ubpf_section_prefix)) {
        object_.entries.push_back({std::string(name), std::string(symbol.name), *start});
      }
    }
    std::ranges::sort(object_.entries, {}, &UbpfObject::Entry::start);
  }

  void read_debug_info() {
    const auto types = elf_.find_section(".BTF");
    const auto extension = elf_.find_section(".BTF.ext");
    if (!types || !extension) return;

    object_.types = scriptlet::parse_types(elf_.content(*types));
    if (object_.types) {
      object_.code.lines = read_lines(elf_.content(*extension), *object_.types, code_starts_);
    }
  }

  const ElfFile& elf_;
  const SharedState& state_;
  std::vector<Symbol> symbols_;
  SectionStarts code_starts_;
  std::map<size_t, u64> data_addresses_;
  UbpfObject object_;
};

}  // namespace

UbpfObject UbpfObject::link(std::string_view image, const SharedState& state) {
  const auto elf = ElfFile::view(bytes_of(image));
  if (!elf) throw Error("not a BPF object: it is not an ELF file");
  if (std::ranges::none_of(elf->sections(), scriptlet::holds_ubpf_hooks)) return {};
  return Linker(*elf, state).run();
}

Error UbpfObject::explain(const ubpf::Fault& fault) const {
  const size_t at = fault.instruction();
  const Error cause = unresolved.contains(at)
                          ? Error("a uBPF hook cannot use `{}`", unresolved.at(at))
                          : Error(fault);
  if (const auto line = scriptlet::SourceLine::of(code, at, types.get())) {
    return line->quoted_in(cause);
  }

  // Every instruction that runs is in a function, unless the object is damaged.
  const auto next = function_names.upper_bound(at);
  if (next == function_names.begin()) return cause.within(formatted("instruction {}", at));
  const auto& [start, name] = *std::prev(next);
  return cause.within(formatted("instruction {} of `{}`", at - start, name))
      .note("compile with -g to see the line");
}

}  // namespace perflet::hooks
