#pragma once

#include <atomic>

#include "base/lazy.h"
#include "binary/plt.h"
#include "binary/source_index.h"
#include "binary/symbol_table.h"
#include "stacks/file_search.h"

namespace perflet::stacks {

// The names in one ELF file and its debug files, by the addresses that the linker gave. Each part
// is read when first needed, and any thread may ask for it.
class ElfNames {
 public:
  ElfNames(FoundFile file, const FileSearch& search);

  const FoundFile& file() const { return file_; }
  const binary::SymbolTable& symbols() const { return symbols_->table; }

  void prepare(Detail detail) const;
  std::optional<binary::FoundSymbol> symbol_at(u64 address) const;

  // Adds lines, and the frames that are inlined in the one that `description` has.
  void add_source(Description& description, u64 address, Detail detail) const;

  Lack lack() const;
  Bytes debug_section(std::string_view name) const;

 private:
  struct Symbols {
    binary::SymbolTable table;
    std::optional<FoundFile> mini_debug_file;
    bool is_complete = false;
  };

  // A file other than `file_`, with its sections.
  struct Companion {
    static std::unique_ptr<Companion> of(std::optional<FoundFile> file);
    explicit Companion(FoundFile found) : file(std::move(found)) {}

    FoundFile file;
    binary::DebugSections sections{file.elf};
  };

  struct Source {
    std::unique_ptr<Companion> shared;
    std::unique_ptr<Companion> package;
    std::unique_ptr<binary::SourceIndex> index;
  };

  std::optional<FoundFile> find_debug_file() const;
  std::optional<FoundFile> find_shared_file(const FoundFile& debug_file) const;
  const binary::DebugSections& sections_of(const FoundFile& file) const;
  Source read_source() const;
  void report(std::string_view problem) const;
  const FoundFile& file_with(std::string_view section) const;
  Symbols read_symbols() const;

  FoundFile file_;
  const FileSearch& search_;
  binary::NameCache names_;
  binary::Plt plt_;
  binary::DebugSections sections_{file_.elf};
  Lazy<std::unique_ptr<Companion>> debug_file_{[this] { return Companion::of(find_debug_file()); }};
  Lazy<Symbols> symbols_{[this] { return read_symbols(); }};
  Lazy<Source> source_{[this] { return read_source(); }};
  mutable std::atomic_flag has_reported_;
};

// A description that has only `symbol`, if there is one. `address` is the place's own, in the
// symbol's terms.
Description description_of(const std::optional<binary::FoundSymbol>& symbol, u64 address,
                           u64 offset);

}  // namespace perflet::stacks
