#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_order.h"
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

  // For a large file of which little will be read.
  static std::optional<ElfFile> map(Fd file);

  GElf_Ehdr header() const;
  std::vector<GElf_Phdr> segments() const;
  bool is_64_bit() const { return gelf_getclass(elf_.get()) == ELFCLASS64; }
  ByteOrder order() const;

  // The whole of a file that is mapped or viewed.
  Bytes image() const;

  Elf* handle() const { return elf_.get(); }
  int fd() const { return file_.get(); }

  // Closes the descriptor of a mapped file, and reads the tables of segments and sections, after
  // which any thread may use those and `stored`. Damaged sections are then taken to be absent, and
  // the result is false.
  bool share();

  // A section of a mapped file as it lies there. Empty if it is not all there.
  Bytes stored(const Section& section) const;

  // Null if there is none.
  const Section* section_at(size_t index) const;

  // These throw if the file is damaged.
  const std::vector<Section>& sections() const;
  std::optional<Section> find_section(std::string_view name) const;
  Bytes content(const Section& section) const;
  std::vector<Symbol> symbols(const Section& table) const;

  // Empty if there is none.
  Bytes build_id() const;

 private:
  using Handle = std::unique_ptr<Elf, int (*)(Elf*)>;

  static std::optional<ElfFile> adopt(Fd file, Elf* elf);
  ElfFile(Fd file, Handle elf) : file_(std::move(file)), elf_(std::move(elf)) {}

  Elf_Data& data_of(const Section& section) const;

  Fd file_;
  Handle elf_;
  mutable std::optional<std::vector<Section>> sections_;
};

// What starts at `offset` of a table of strings. Empty if that is past its end.
inline std::string_view terminated_text(std::string_view table, u64 offset) {
  const std::string_view rest = table.substr(std::min<u64>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

struct Note {
  u32 type = 0;
  std::string_view owner;
  Bytes value;
};

// These two are for notes in this machine's byte order. The id is empty if there is none.
std::vector<Note> notes_in(Bytes notes);
Bytes build_id_in_notes(Bytes notes);

}  // namespace perflet::binary
