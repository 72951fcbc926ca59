#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/die.h"

namespace perflet::binary {

// A unit's table from addresses to source lines.
class LineTable {
 public:
  struct Statement {
    CodePoint place;
    int line = 0;
    int column = 0;
  };

  explicit LineTable(const Die& root);

  // Those from a file whose path ends so, in the order of their addresses.
  std::vector<Statement> statements_from(std::string_view file) const;

  // Of any file, from `range.start` up to and including `range.end`.
  std::vector<Statement> statements_in(Range range) const;

  std::optional<u64> prologue_end(u64 entry, std::span<const Range> function) const;

 private:
  Dwarf_Line* row(size_t index) const { return dwarf_onesrcline(rows_, index); }
  u64 address_of(size_t index) const;
  size_t first_from(u64 address) const;
  std::vector<Statement> collect(Range range,
                                 const std::function<bool(Dwarf_Line*)>& is_wanted) const;

  Die root_;
  Dwarf_Lines* rows_ = nullptr;
  size_t count_ = 0;
};

}  // namespace perflet::binary
