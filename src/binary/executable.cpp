#include "binary/executable.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "binary/debug_file.h"
#include "binary/debug_info.h"
#include "binary/elf_tables.h"

namespace perflet::binary {
namespace {

ElfFile open_executable(const std::string& path) {
  errno = 0;
  Fd file = open_regular_file(path);
  if (!file) throw Error::system("cannot open {}", path);
  auto elf = ElfFile::map(std::move(file));
  if (!elf) throw Error("{} is not a program or a library: it is not an ELF file", path);

  const GElf_Ehdr header = elf->header();
  if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error("{} is not for x86-64", path);
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
    throw Error("{} is not a program or a library: it has not been linked", path);
  }
  if (header.e_shoff > elf->image().size()) throw Error("{} is cut short", path);
  return std::move(*elf);
}

Mapping map_shared(const ElfFile& elf, const std::string& path) {
  auto mapping = Mapping::create(elf.fd(), elf.image().size(), PROT_READ);
  if (!mapping) throw Error::system("cannot map {}", path);
  return std::move(*mapping);
}

// Functions written in assembly often have no type.
bool is_definition(const Symbol& symbol, const Executable& file) {
  const GElf_Sym& entry = symbol.entry;
  const int type = GELF_ST_TYPE(entry.st_info);
  if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || symbol.name.empty()) return false;
  if (type == STT_NOTYPE) {
    return GELF_ST_BIND(entry.st_info) != STB_LOCAL && file.holds_code_at(entry.st_value);
  }
  return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

u64 start_of(const Symbol* symbol) {
  return symbol->entry.st_value;
}

}  // namespace

Executable::Executable(std::string path)
    : path_(std::move(path)),
      elf_(open_executable(path_)),
      image_(map_shared(elf_, path_)),
      segments_(elf_.segments()),
      is_go_(elf_.find_section(".go.buildinfo")) {}

Executable::~Executable() = default;

const ElfFile* Executable::debug_file() const {
  if (elf_.find_section(".debug_info") || elf_.find_section(".zdebug_info")) return &elf_;
  if (!debug_file_) {
    debug_file_ = find_debug_file(elf_, path_).transform([](DebugFile&& found) {
      return std::move(found.elf);
    });
  }
  return *debug_file_ ? &**debug_file_ : nullptr;
}

std::span<const Symbol> Executable::symbols() const {
  if (symbols_) return *symbols_;

  std::vector<Symbol> all;
  const auto add = [&](const ElfFile* file, std::string_view name) {
    const auto table = file != nullptr ? file->find_section(name) : std::nullopt;
    if (!table) return false;
    std::ranges::copy_if(file->symbols(*table), std::back_inserter(all),
                         [&](const Symbol& symbol) { return is_definition(symbol, *this); });
    return true;
  };
  add(&elf_, ".dynsym");
  if (!add(&elf_, ".symtab")) add(debug_file(), ".symtab");
  return symbols_.emplace(std::move(all));
}

std::vector<std::string_view> Executable::names_at(u64 address) const {
  std::vector<std::string_view> names;
  for (const Symbol& symbol : symbols()) {
    if (symbol.entry.st_value == address) names.push_back(symbol.name);
  }
  return names;
}

const DebugInfo* Executable::debug_info() const {
  if (!debug_info_) {
    debug_info_ = debug_file() != nullptr ? DebugInfo::open(*debug_file(), *this) : nullptr;
  }
  return debug_info_->get();
}

const CallFrames& Executable::call_frames() const {
  if (!call_frames_) {
    call_frames_.emplace(
        elf_, [this] { return debug_info() != nullptr ? debug_info()->handle() : nullptr; });
  }
  return *call_frames_;
}

const GElf_Phdr* Executable::segment_of(u64 address) const {
  const auto found = std::ranges::find_if(segments_, [&](const GElf_Phdr& segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
  });
  return found != segments_.end() ? &*found : nullptr;
}

std::optional<u64> Executable::file_offset(u64 address) const {
  const GElf_Phdr* segment = segment_of(address);
  if (segment == nullptr) return std::nullopt;
  return address - segment->p_vaddr + segment->p_offset;
}

std::vector<GElf_Phdr> Executable::mappings_of(u64 address) const {
  constexpr u64 page_size = 4096;

  const u64 page = file_offset(address).value_or(-1) / page_size;
  std::vector<GElf_Phdr> found;
  std::ranges::copy_if(segments_, std::back_inserter(found), [&](const GElf_Phdr& segment) {
    return segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
           segment.p_offset / page_size <= page &&
           page <= (segment.p_offset + segment.p_filesz - 1) / page_size;
  });
  return found;
}

u64 Executable::start() const {
  const auto initialiser = elf_.find_section(".init");
  const bool is_program = elf_.header().e_type == ET_EXEC ||
                          std::ranges::contains(segments_, PT_INTERP, &GElf_Phdr::p_type);
  if (is_program) return elf_.header().e_entry;
  return initialiser ? initialiser->header.sh_addr : 0;
}

Bytes Executable::bytes_at(u64 address) const {
  const GElf_Phdr* segment = segment_of(address);
  const Bytes image = image_.bytes();
  if (segment == nullptr || segment->p_offset > image.size() ||
      segment->p_filesz > image.size() - segment->p_offset) {
    return {};
  }
  return image.subspan(segment->p_offset, segment->p_filesz).subspan(address - segment->p_vaddr);
}

bool Executable::holds_code_at(u64 address) const {
  return std::ranges::any_of(segments_, [&](const GElf_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
           address - segment.p_vaddr < segment.p_memsz;
  });
}

Bytes Executable::code_at(u64 address) const {
  return holds_code_at(address) ? bytes_at(address) : Bytes();
}

std::optional<Instruction> Executable::instruction_at(u64 address) const {
  return Instruction::decode(code_at(address), address);
}

std::vector<Instruction> Executable::instructions_in(Range range) const {
  const auto not_code = [&](u64 address) {
    return Error("the code at {:#x} of {} is mixed with data, so no place in it is safe", address,
                 path_);
  };

  std::vector<Instruction> all;
  for (u64 address = range.start; address < range.end; address = all.back().end()) {
    auto next = instruction_at(address);
    if (!next) throw not_code(address);
    all.push_back(std::move(*next));
  }

  // Older code jumps past a `lock` prefix, and is back in step after that instruction.
  const auto is_start = [&](u64 address) {
    return std::ranges::binary_search(all, address, {}, &Instruction::address);
  };
  for (const Instruction& instruction : all) {
    const u64 target = instruction.target.value_or(range.end);
    if (!range.contains(target) || is_start(target)) continue;
    const auto rest = instruction_at(target);
    if (!rest || !is_start(target - 1) || instruction_at(target - 1)->end() != rest->end()) {
      throw not_code(target);
    }
  }
  return all;
}

std::span<const Symbol* const> Executable::functions_in_order() const {
  if (functions_in_order_.empty()) {
    for (const Symbol& symbol : symbols()) {
      if (is_function(symbol)) functions_in_order_.push_back(&symbol);
    }
    std::ranges::sort(functions_in_order_, {}, [](const Symbol* symbol) {
      return std::pair(symbol->entry.st_value, symbol->entry.st_size);
    });
  }
  return functions_in_order_;
}

const Symbol* Executable::symbol_before(u64 address) const {
  const auto functions = functions_in_order();
  const auto after = std::ranges::upper_bound(functions, address, {}, start_of);
  return after == functions.begin() ? nullptr : *std::prev(after);
}

std::optional<Range> Executable::extent_around(u64 address) const {
  const Symbol* symbol = symbol_before(address);
  if (symbol != nullptr && address - start_of(symbol) < symbol->entry.st_size) {
    return Range{start_of(symbol), start_of(symbol) + symbol->entry.st_size};
  }
  if (!unwind_table_) unwind_table_ = UnwindTable::of(elf_);
  if (const auto extent = unwind_table_->extent_around(address)) return extent;
  if (symbol == nullptr || symbol->entry.st_size != 0) return std::nullopt;

  // A symbol with no size reaches to the next, or to the end of its section.
  const auto next = std::ranges::upper_bound(functions_in_order(), address, {}, start_of);
  for (const Section& section : elf_.sections()) {
    const Range whole{section.header.sh_addr, section.header.sh_addr + section.header.sh_size};
    if (!whole.contains(address) || !whole.contains(start_of(symbol))) continue;
    const bool is_last = next == functions_in_order().end();
    return Range{start_of(symbol), is_last ? whole.end : std::min(whole.end, start_of(*next))};
  }
  return std::nullopt;
}

std::vector<GElf_Rela> Executable::relocations() const {
  std::vector<GElf_Rela> all;
  for (const Section& section : elf_.sections()) {
    const bool is_dynamic =
        section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC) != 0;
    if (!is_dynamic) continue;
    const RelocationRows rows(elf_, section);
    for (size_t index = 0; index < rows.size(); ++index) {
      if (GELF_R_TYPE(rows[index].r_info) != R_X86_64_RELATIVE) all.push_back(rows[index]);
    }
  }
  return all;
}

std::vector<Symbol> Executable::dynamic_symbols() const {
  const auto table = elf_.find_section(".dynsym");
  return table ? elf_.symbols(*table) : std::vector<Symbol>();
}

std::optional<Executable::Import> Executable::import_at(u64 slot) const {
  const std::vector<GElf_Rela> all = relocations();
  const auto found = std::ranges::find(all, slot, &GElf_Rela::r_offset);
  const u64 type = found != all.end() ? GELF_R_TYPE(found->r_info) : R_X86_64_NONE;
  if (type == R_X86_64_IRELATIVE) return Import{.resolver = static_cast<u64>(found->r_addend)};
  if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) return std::nullopt;

  const std::vector<Symbol> names = dynamic_symbols();
  const size_t index = GELF_R_SYM(found->r_info);
  return index < names.size() ? std::optional(Import{.symbol = names[index].name}) : std::nullopt;
}

Expression Executable::variable_at(u64 address) const {
  const std::vector<Symbol> names = dynamic_symbols();
  for (const GElf_Rela& relocation : relocations()) {
    const size_t index = GELF_R_SYM(relocation.r_info);
    if (GELF_R_TYPE(relocation.r_info) == R_X86_64_GLOB_DAT && index < names.size() &&
        names[index].entry.st_shndx != SHN_UNDEF && names[index].entry.st_value == address) {
      return Expression::load(Expression::address(relocation.r_offset));
    }
  }
  return Expression::address(address);
}

// Exported symbols, relocations and tables of pointers all hold the address as it is.
Mentions Executable::mentions_of(u64 address) const {
  Mentions all;
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    const Mentions found =
        Mentions::of(address, bytes_at(segment.p_vaddr), segment.p_vaddr,
                     (segment.p_flags & PF_X) != 0, elf_.header().e_type == ET_DYN);
    all.calls.append_range(found.calls);
    all.jumps.append_range(found.jumps);
    all.has_others |= found.has_others;
  }
  return all;
}

}  // namespace perflet::binary
