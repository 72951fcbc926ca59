#include "stacks/elf_names.h"

#include "base/log.h"
#include "binary/elf_symbols.h"
#include "stacks/debuginfod.h"

namespace perflet::stacks {
namespace {

using binary::FoundSymbol;

bool has_section(const FoundFile& file, std::string_view name) {
  return file.elf.find_section(name) || file.elf.find_section(fmt::format(".z{}", name.substr(1)));
}

// Some distributions keep the symbols that are not exported in a compressed ELF file of their own.
std::optional<FoundFile> mini_debug_file_of(const FoundFile& file) {
  const auto section = file.elf.find_section(".gnu_debugdata");
  if (!section) return std::nullopt;
  try {
    return FoundFile::view(binary::unpack_file(file.elf.stored(*section)), file.path);
  } catch (const Error& error) {
    log::verbose("the mini debug information of {}: {}", file.path, error.what());
    return std::nullopt;
  }
}

}  // namespace

Description description_of(const std::optional<FoundSymbol>& symbol, u64 address, u64 offset) {
  if (!symbol) return {.frames = {{}}};
  return {.frames = {{symbol->name}}, .symbol_start = offset - (address - symbol->start)};
}

ElfNames::ElfNames(FoundFile file, const FileSearch& search)
    : file_(std::move(file)), search_(search), names_(search.options().demangles), plt_(file_.elf) {}

std::optional<FoundFile> ElfNames::find_debug_file() const {
  if (has_section(file_, ".debug_info") && has_section(file_, ".symtab")) return std::nullopt;
  auto found = search_.installed_debug_file(file_);
  return found ? std::move(found) : download(Download::debug_file, file_.id);
}

const FoundFile& ElfNames::file_with(std::string_view section) const {
  return has_section(file_, section) || !*debug_file_ ? file_ : **debug_file_;
}

ElfNames::Symbols ElfNames::read_symbols() const {
  Symbols symbols;
  symbols.is_complete = add_elf_symbols(symbols.table, file_with(".symtab").elf, ".symtab");
  if (!symbols.is_complete) symbols.mini_debug_file = mini_debug_file_of(file_);
  if (symbols.mini_debug_file) {
    symbols.is_complete = add_elf_symbols(symbols.table, symbols.mini_debug_file->elf, ".symtab");
  }
  add_elf_symbols(symbols.table, file_.elf, ".dynsym");
  symbols.table.sort();
  return symbols;
}

void ElfNames::prepare(Detail) const {
  symbols();
}

std::optional<FoundSymbol> ElfNames::symbol_at(u64 address) const {
  const std::optional<binary::Plt::Stub> stub = plt_.stub_at(address);
  if (!stub) return symbols().find(address, names_);
  if (!stub->section.empty()) return FoundSymbol{stub->section, stub->start};

  std::string name(names_.spell(stub->symbol));
  if (name.empty()) {
    const auto resolver = symbols().find(stub->resolver, names_);
    const bool is_named = resolver && resolver->start == stub->resolver;
    name = is_named ? std::string(resolver->name) : fmt::format("*ABS*+{:#x}", stub->resolver);
  }
  return FoundSymbol{names_.keep(name + "@plt"), stub->start};
}

void ElfNames::add_source(Description&, u64, Detail) const {}

Lack ElfNames::lack() const {
  if (!file_.is_whole) return {"is damaged or cut short", "install or build it again"};
  if (symbols_->is_complete) return {"has no symbol for some addresses"};
  return {"is stripped",
          fmt::format("install its debug package or use a build with symbols{}", or_use_debuginfod())};
}

Bytes ElfNames::debug_section(std::string_view name) const {
  const FoundFile& file = file_with(name);
  const std::scoped_lock lock(sections_mutex_);
  const auto [entry, is_new] = sections_.try_emplace(std::string(name));
  try {
    if (is_new) entry->second = binary::unpack_section(file.elf, name);
  } catch (const Error& error) {
    log::warning("{}: {}", file.path, error.what());
  }
  return entry->second.bytes;
}

}  // namespace perflet::stacks
