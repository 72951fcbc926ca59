#pragma once

#include <string>

#include "binary/dwarf_units.h"
#include "binary/range_map.h"

namespace perflet::binary {

// The source file and line of each address of one unit, from one run of its line program.
class SourceLines {
 public:
  struct Row {
    u64 address = 0;
    u32 file = 0;
    u32 line = 0;
  };

  SourceLines() = default;

  // `section` is .debug_line. Rows outside `code` are of what the linker has discarded. Throws if
  // it is damaged.
  SourceLines(const DwarfUnit& unit, Bytes section, Range code);

  // Null if there is none.
  const Row* row_at(u64 address) const;

  // The whole path, or empty.
  std::string_view path(u32 file) const {
    return file < paths_.size() ? paths_[file] : std::string_view();
  }

 private:
  class Program;

  std::vector<std::string> paths_;

  // The rows of each sequence are in the order of their addresses.
  std::vector<std::vector<Row>> sequences_;
  RangeMap code_;
};

}  // namespace perflet::binary
