#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "binary/decompress.h"

namespace perflet::binary {

// The sections of a mapped file, each decompressed when first asked for, and relocated if the file
// has not been linked. Any thread may ask.
class DebugSections {
 public:
  explicit DebugSections(const ElfFile& file) : file_(file) {}

  const ElfFile& file() const { return file_; }

  // Empty if there is none. Throws if it is damaged.
  Bytes get(std::string_view name) const;

 private:
  const ElfFile& file_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Unpacked, std::less<>> sections_;
};

// What the units of one file refer to.
struct DwarfSections {
  // `suffix` is "" or ".dwo".
  static DwarfSections of(const DebugSections& sections, std::string_view suffix);

  // The share of one split unit in a .dwp package. Nothing, if it has no such unit.
  static std::optional<DwarfSections> in_package(const DebugSections& package, u64 id);

  // Throws if there are so many that entries must be sharing long lists.
  void check_range_count(size_t count) const;

  ByteOrder order = ByteOrder::native;
  Bytes info;
  Bytes abbreviations;
  Bytes strings;
  Bytes line_strings;
  Bytes string_offsets;
  Bytes addresses;
  Bytes ranges;
  Bytes range_lists;
};

}  // namespace perflet::binary
