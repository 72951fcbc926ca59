#pragma once

#include <map>
#include <vector>

#include "base/cursor.h"
#include "binary/elf_file.h"
#include "binary/range.h"
#include "binary/unwind_program.h"

namespace perflet::binary {

// The rules of an .eh_frame or a .debug_frame, which is little-endian.
class UnwindTable {
 public:
  enum class Format { eh_frame, debug_frame };

  // A section, and the address that the linker gave it.
  struct Placed {
    Bytes bytes;
    u64 address = 0;
  };

  // Without `index`, which is the .eh_frame_hdr, the first search reads all of the section.
  UnwindTable(Format format, Placed section, Placed index, size_t word_size);

  // The .eh_frame of a mapped file. It need not have section headers.
  static UnwindTable of(const ElfFile& file);

  // These give nothing if no function has the address, or its rules are damaged.
  std::optional<UnwindRule> rule_at(u64 address);
  std::optional<Range> extent_around(u64 address);

 private:
  // What DWARF calls a CIE.
  struct Common {
    UnwindProgram program;
    u8 address_encoding = 0;
    bool has_augmentation = false;
  };

  struct Function {
    u64 start = 0;
    u64 length = 0;
    UnwindProgram program;
  };

  struct Listing {
    u64 start;
    u64 offset;
  };

  struct Entry {
    Cursor body;
    std::optional<u64> common_offset;  // Nothing if it is one itself.
  };

  void use_index(Placed index);
  void list_functions();
  std::optional<Function> function_around(u64 address);
  std::optional<u64> nearest_function(u64 address);
  Entry entry_at(u64 offset) const;
  u64 end_of(const Entry& entry) const;
  const Common& common_at(u64 offset);
  Function function_in(Entry entry);
  u64 read_address(Cursor& in, u8 encoding, Placed within) const;

  Format format_;
  Placed section_;
  size_t word_size_;

  // Pairs of a function's start and its entry's address, both counted from `index_address_`.
  Bytes index_;
  u64 index_address_ = 0;

  std::optional<std::vector<Listing>> listings_;
  std::map<u64, Common> commons_;
};

}  // namespace perflet::binary
