#include "binary/perf_map.h"

#include "base/text.h"
#include "base/utf8.h"

namespace perflet::binary {
namespace {

std::optional<u64> take_number(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trim(line.substr(word.size()));
  return parse_integer<u64>(word, 16);
}

}  // namespace

void PerfMap::add_lines(std::string_view text) {
  text = without_byte_order_mark(text);

  // A last line with no end is still being written, so its name may not be whole.
  for (const std::string_view whole : lines(text.substr(0, text.rfind('\n') + 1))) {
    std::string_view line = trim(whole);
    const std::optional<u64> start = take_number(line);
    const std::optional<u64> size = take_number(line);
    if (start && size && *start + *size > *start && !line.empty()) {
      add({line, *start}, *start + *size);
    }
  }
}

void PerfMap::add(FoundSymbol symbol, u64 end) {
  auto next = pieces_.upper_bound(symbol.start);
  while (next != pieces_.end() && next->second.start < end) {
    if (next->second.start < symbol.start) pieces_.emplace_hint(next, symbol.start, next->second);
    if (next->first > end) {
      next->second.start = end;
    } else {
      next = pieces_.erase(next);
    }
  }
  pieces_.emplace_hint(next, end, Piece{symbol.start, symbol});
}

std::optional<FoundSymbol> PerfMap::find(u64 address) const {
  const auto found = pieces_.upper_bound(address);
  if (found == pieces_.end() || found->second.start > address) return std::nullopt;
  return found->second.symbol;
}

}  // namespace perflet::binary
