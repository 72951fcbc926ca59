#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/fd.h"

namespace perflet::binary {

struct Section {
  size_t index = 0;
  std::string_view name;
  GElf_Shdr header{};
};

struct Symbol {
  std::string_view name;
  GElf_Sym entry{};
};

// An ELF file of any class and byte order. Names and contents are views into it.
class ElfFile {
 public:
  // Nothing, if it is not ELF.
  static std::optional<ElfFile> open(Fd file);
  static std::optional<ElfFile> view(Bytes image);

  GElf_Ehdr header() const;

  // These throw if the file is damaged.
  std::vector<Section> sections() const;
  Bytes content(const Section& section) const;
  std::vector<Symbol> symbols(const Section& table) const;

  // Empty if there is none.
  Bytes build_id() const;

 private:
  using Handle = std::unique_ptr<Elf, decltype(&elf_end)>;

  static std::optional<ElfFile> adopt(Fd file, Elf* elf);
  ElfFile(Fd file, Handle elf) : file_(std::move(file)), elf_(std::move(elf)) {}

  Elf_Data& data_of(const Section& section) const;

  Fd file_;
  Handle elf_;
};

// The GNU build id among notes in this machine's byte order, or nothing.
Bytes build_id_in_notes(Bytes notes);

}  // namespace perflet::binary
