#pragma once

#include <optional>
#include <vector>

#include "binary/elf_file.h"

namespace perflet::binary {

// The stubs through which a mapped file calls into others.
class Plt {
 public:
  struct Stub {
    u64 start = 0;

    // What it leads to: a symbol, or else the resolver of an indirect function. With neither, it
    // is code that serves lazy binding, and `section` names it.
    std::string_view symbol;
    u64 resolver = 0;
    std::string_view section;
  };

  explicit Plt(const ElfFile& file);

  std::optional<Stub> stub_at(u64 address) const;

 private:
  Stub x86_stub(const Section& section, u64 address) const;
  Stub stub_by_position(const Section& section, u64 address) const;
  std::optional<u64> x86_slot(Bytes code, u64 address) const;
  Stub stub_of(u64 start, const Section& relocations, const GElf_Rela& relocation) const;

  const ElfFile& file_;
  u16 machine_;
  std::vector<Section> sections_;
};

}  // namespace perflet::binary
