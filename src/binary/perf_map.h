#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "binary/symbol_table.h"

namespace perflet::binary {

// The list that a runtime keeps of the code it has generated: "start size name" on each line, in
// hexadecimal. Where two overlap the later one holds, since the memory was reused.
class PerfMap {
 public:
  // Names are views into `text`.
  explicit PerfMap(std::string_view text) { add_lines(text); }
  void add_lines(std::string_view text);

  bool empty() const { return pieces_.empty(); }
  std::optional<FoundSymbol> find(u64 address) const;

 private:
  struct Piece {
    u64 start = 0;
    FoundSymbol symbol;
  };

  void add(FoundSymbol symbol, u64 end);

  // By where they end. They do not overlap.
  std::map<u64, Piece> pieces_;
};

}  // namespace perflet::binary
