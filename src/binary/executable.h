#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "binary/call_frames.h"
#include "binary/elf_file.h"
#include "binary/instruction.h"
#include "binary/range.h"
#include "binary/unwind_table.h"

namespace perflet::binary {

class DebugInfo;

// A program, a library or a vmlinux, with its separate debug file if it has one. Addresses are
// those that the linker gave. Each part is read when it is first needed.
class Executable {
 public:
  // What the dynamic linker puts in a slot of the GOT.
  struct Import {
    std::string_view symbol;
    u64 resolver = 0;  // Of an indirect function in this file, if there is no symbol.
  };

  // Throws unless it is for this machine.
  explicit Executable(std::string path);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  const std::string& path() const { return path_; }
  const ElfFile& elf() const { return elf_; }
  bool is_go() const { return is_go_; }

  // The functions and variables that it defines, from all of its tables.
  std::span<const Symbol> symbols() const;

  // The names of those that start at an address.
  std::vector<std::string_view> names_at(u64 address) const;

  // What it exports and imports.
  std::vector<Symbol> dynamic_symbols() const;

  // Null if there is none.
  const DebugInfo* debug_info() const;
  const CallFrames& call_frames() const;

  // Nothing, if the address is not loaded from the file.
  std::optional<u64> file_offset(u64 address) const;

  // The segments that map the page of the file in which `address` is. lld and mold put several in
  // one page.
  std::vector<GElf_Phdr> mappings_of(u64 address) const;

  // The first of its own code that a process runs, or 0.
  u64 start() const;

  // True also of a debug file, which has the code's place but not its bytes.
  bool holds_code_at(u64 address) const;

  // From `address` to the end of its segment. Empty if that is not code.
  Bytes code_at(u64 address) const;

  std::optional<Instruction> instruction_at(u64 address) const;

  // Throws unless all of the range is instructions. A probe anywhere else would corrupt the code.
  std::vector<Instruction> instructions_in(Range range) const;

  // The function or piece of one that `address` is in, by its symbol or its unwinding rules.
  std::optional<Range> extent_around(u64 address) const;

  // The function's symbol that is at or nearest before `address`, or null.
  const Symbol* symbol_before(u64 address) const;

  std::optional<Import> import_at(u64 slot) const;

  // Where a process has the variable at `address`. A library's may be in the program instead.
  Expression variable_at(u64 address) const;

  // All that may call `address`, or refer to it.
  Mentions mentions_of(u64 address) const;

 private:
  const ElfFile* debug_file() const;
  const GElf_Phdr* segment_of(u64 address) const;
  std::vector<GElf_Rela> relocations() const;
  Bytes bytes_at(u64 address) const;
  std::span<const Symbol* const> functions_in_order() const;

  std::string path_;
  ElfFile elf_;

  // A shared one. The kernel writes breakpoints into private ones, such as libelf's, even if they
  // are not executable.
  Mapping image_;
  std::vector<GElf_Phdr> segments_;
  bool is_go_;
  mutable std::optional<std::optional<ElfFile>> debug_file_;
  mutable std::optional<std::vector<Symbol>> symbols_;
  mutable std::vector<const Symbol*> functions_in_order_;
  mutable std::optional<std::unique_ptr<DebugInfo>> debug_info_;
  mutable std::optional<CallFrames> call_frames_;
  mutable std::optional<UnwindTable> unwind_table_;
};

inline bool is_function(const Symbol& symbol) {
  return GELF_ST_TYPE(symbol.entry.st_info) != STT_OBJECT;
}

inline bool is_indirect(const Symbol& symbol) {
  return GELF_ST_TYPE(symbol.entry.st_info) == STT_GNU_IFUNC;
}

}  // namespace perflet::binary
