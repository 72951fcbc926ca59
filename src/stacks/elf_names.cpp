#include "stacks/elf_names.h"

#include <filesystem>
#include <memory>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/elf_symbols.h"
#include "stacks/debuginfod.h"

namespace perflet::stacks {
namespace {

using binary::FoundSymbol;

bool has_section(const FoundFile& file, std::string_view name) {
  return file.elf.find_section(name) || file.elf.find_section(formatted(".z{}", name.substr(1)));
}

std::filesystem::path folder_of(const FoundFile& file) {
  std::error_code gone;
  const std::filesystem::path real = std::filesystem::canonical(file.path, gone);
  return (gone ? std::filesystem::path(file.path) : real).parent_path();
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
    : file_(std::move(file)),
      search_(search),
      names_(search.options().demangles),
      plt_(file_.elf) {}

std::optional<FoundFile> ElfNames::find_debug_file() const {
  if (has_section(file_, ".debug_info") && has_section(file_, ".symtab")) return std::nullopt;
  auto found = search_.installed_debug_file(file_);
  return found ? std::move(found) : download(Download::debug_file, file_.whole_id);
}

const FoundFile& ElfNames::file_with(std::string_view section) const {
  return has_section(file_, section) || !*debug_file_ ? file_ : (*debug_file_)->file;
}

const binary::DebugSections& ElfNames::sections_of(const FoundFile& file) const {
  return &file == &file_ ? sections_ : (*debug_file_)->sections;
}

std::unique_ptr<ElfNames::Companion> ElfNames::Companion::of(std::optional<FoundFile> file) {
  return file ? std::make_unique<Companion>(std::move(*file)) : nullptr;
}

// dwz moves what several debug files have in common to one more, and notes its path and build id.
std::optional<FoundFile> ElfNames::find_shared_file(const FoundFile& debug_file) const {
  const auto link = debug_file.elf.find_section(".gnu_debugaltlink");
  if (!link) return std::nullopt;

  const auto [name, digits] = cut(text_of(debug_file.elf.stored(*link)), {"\0", 1});
  const auto id = perfdata::BuildId::from(bytes_of(digits));
  const std::string path = folder_of(debug_file) / name;
  auto found = FileSearch::first_with(id, {search_.options().symfs + path, path});
  if (!found) found = search_.installed_debug_file(id);
  if (!found) found = download(Download::debug_file, id.bytes());
  if (!found) report(formatted("{} is missing or of another build", path));
  return found;
}

ElfNames::Source ElfNames::read_source() const {
  const FoundFile& file = file_with(".debug_info");
  if (!has_section(file, ".debug_info")) return {};

  const std::string package = file_.path + ".dwp";
  Source source{.shared = Companion::of(find_shared_file(file)),
                .package = Companion::of(FoundFile::open(open_regular_file(package), package))};
  source.index = std::make_unique<binary::SourceIndex>(
      binary::SourceIndex::Files{.main = sections_of(file),
                                 .shared = source.shared ? &source.shared->sections : nullptr,
                                 .package = source.package ? &source.package->sections : nullptr,
                                 .split_folders = {folder_of(file_), folder_of(file)}},
      names_, [this](std::string_view problem) { report(problem); });
  return source;
}

void ElfNames::report(std::string_view problem) const {
  if (has_reported_.test_and_set()) return;
  log::warning(
      "some debug information of {} cannot be read, so inlined frames or lines are left out: {}",
      file_.path, problem);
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

void ElfNames::prepare(Detail detail) const {
  symbols();
  if (detail != Detail::symbol) *source_;
}

std::optional<FoundSymbol> ElfNames::symbol_at(u64 address) const {
  const std::optional<binary::Plt::Stub> stub = plt_.stub_at(address);
  if (!stub) return symbols().find(address, names_);
  if (!stub->section.empty()) return FoundSymbol{stub->section, stub->start};

  std::string name(names_.spell(stub->symbol));
  if (name.empty()) {
    const auto resolver = symbols().find(stub->resolver, names_);
    const bool is_named = resolver && resolver->start == stub->resolver;
    name = is_named ? std::string(resolver->name) : formatted("*ABS*+{:#x}", stub->resolver);
  }
  return FoundSymbol{names_.keep(name + "@plt"), stub->start};
}

void ElfNames::add_source(Description& description, u64 address, Detail detail) const {
  if (detail == Detail::symbol || !source_->index) return;

  const std::string_view symbol = description.frames.back().function;
  description.frames =
      source_->index->frames_at(address, detail == Detail::inlined_calls_and_lines);
  description.frames.back().function = symbol;
}

Lack ElfNames::lack() const {
  if (!file_.is_whole) return {"is damaged or cut short", "install or build it again"};
  if (symbols_->is_complete) return {"has no symbol for some addresses"};
  return {"is stripped", formatted("install its debug package or use a build with symbols{}",
                                   or_use_debuginfod())};
}

Bytes ElfNames::debug_section(std::string_view name) const {
  try {
    return sections_of(file_with(name)).get(name);
  } catch (const Error& error) {
    report(error.what());
    return {};
  }
}

}  // namespace perflet::stacks
