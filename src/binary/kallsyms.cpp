#include "binary/kallsyms.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/utf8.h"

namespace perflet::binary {
namespace {

constexpr u8 not_a_digit = 16;

constexpr std::array<u8, 256> hex_digits = [] {
  std::array<u8, 256> values{};
  values.fill(not_a_digit);
  for (u8 value = 0; value < 16; ++value) {
    values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
  }
  return values;
}();

// "address type name", and perhaps a tab and "[module]".
std::optional<KallsymsLine> parse(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with('\xef')) line = without_byte_order_mark(line);

  KallsymsLine symbol;
  size_t at = 0;
  for (; at < line.size() && hex_digits[static_cast<u8>(line[at])] != not_a_digit; ++at) {
    symbol.address = symbol.address << 4 | hex_digits[static_cast<u8>(line[at])];
  }
  if (at == 0 || line.size() < at + 4 || line[at] != ' ' || line[at + 2] != ' ') return {};

  symbol.type = line[at + 1];
  symbol.name = line.substr(at + 3);
  if (const size_t tab = line.ends_with(']') ? symbol.name.find("\t[") : line.npos;
      tab != line.npos) {
    symbol.module = symbol.name.substr(tab + 2, symbol.name.size() - tab - 3);
    symbol.name = symbol.name.substr(0, tab);
  }
  return symbol;
}

bool is_wanted(const KallsymsLine& line) {
  const int type = line.type | ('a' - 'A');
  return (type == 't' || type == 'w' || type == 'd' || type == 'b') && line.address != 0 &&
         !line.name.starts_with('$');
}

u8 binding_of(char type) {
  if (type == 'W') return STB_WEAK;
  return type < 'a' ? STB_GLOBAL : STB_LOCAL;
}

SymbolTable table_of(std::string_view text, std::string_view module) {
  constexpr size_t usual_line_size = 40;

  // Modules come last, and the image has nine tenths of the lines.
  if (!module.empty()) {
    const size_t last_line_end = text.rfind('\n', text.find('\t'));
    if (last_line_end != text.npos) text.remove_prefix(last_line_end);
  }

  SymbolTable table;
  table.start_list(text, module.empty() ? text.size() / usual_line_size : 0);
  for (std::string_view rest = text; const auto line = KallsymsLine::take(rest);) {
    if (line->module != module || !is_wanted(*line)) continue;
    table.add({.start = line->address,
               .size = std::numeric_limits<u32>::max(),
               .name = static_cast<u32>(line->name.data() - text.data()),
               .binding = binding_of(line->type)});
  }
  table.sort();
  return table;
}

// A line that can start a part: a symbol of the image, with no alias before it.
struct Seam {
  const char* line;
  u64 address;
};

// `text` starts and ends anywhere.
std::optional<Seam> find_seam(std::string_view text) {
  text = text.substr(0, text.rfind('\n') + 1);
  text.remove_prefix(text.find('\n') + 1);

  u64 previous = std::numeric_limits<u64>::max();
  for (const char* start = text.data(); const auto line = KallsymsLine::take(text);
       start = text.data()) {
    if (line->address > previous && line->module.empty() && is_wanted(*line)) {
      return Seam{start, line->address};
    }
    previous = line->address;
  }
  return std::nullopt;
}

}  // namespace

std::optional<KallsymsLine> KallsymsLine::take(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const auto symbol = parse(line)) return symbol;
  }
  return std::nullopt;
}

KallsymsTable::KallsymsTable(std::string_view text, std::string_view module) {
  add_part(text, module, true);
}

KallsymsTable KallsymsTable::of_ordered_image(std::string_view text) {
  constexpr size_t part_size = size_t{16} << 10;

  KallsymsTable table;
  for (size_t size = part_size; size < text.size(); size += part_size) {
    const std::optional<Seam> seam = find_seam(text.substr(size, part_size / 8));
    if (!seam || (!table.starts_.empty() && seam->address <= table.starts_.back())) continue;

    table.add_part({text.begin(), seam->line}, "", false);
    table.starts_.push_back(seam->address);
    text = {seam->line, text.end()};
    size = 0;
  }
  table.add_part(text, "", true);
  return table;
}

void KallsymsTable::add_part(std::string_view text, std::string_view module, bool is_last) {
  parts_.emplace_back([text, module = std::string(module), is_last] {
    SymbolTable table = table_of(text, module);
    if (is_last) table.end_with_last_page();
    return table;
  });
}

std::optional<FoundSymbol> KallsymsTable::find(u64 address, const NameCache& names) const {
  if (parts_.empty()) return std::nullopt;
  return parts_[std::ranges::upper_bound(starts_, address) - starts_.begin()]->find(address, names);
}

}  // namespace perflet::binary
