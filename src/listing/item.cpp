#include "listing/item.h"

#include <algorithm>

#include "base/format.h"
#include "base/text_buffer.h"

namespace perflet::listing {
namespace {

constexpr size_t batch_size = size_t{64} << 10;

void end_line(std::string_view remark, TextBuffer& text) {
  if (!remark.empty()) text.append_escaped(formatted("  [{}]", remark));
  text.append('\n');
}

void append_rows(std::span<const Row> rows, TextBuffer& text) {
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.name.size());

  for (const Row& row : rows) {
    text.append_escaped(formatted("  {:{}}  {}", row.name, width, row.type));
    end_line(row.remark, text);
  }
}

}  // namespace

void print(std::span<const Item> items) {
  TextBuffer text;
  for (const Item& item : items) {
    text.append_escaped(item.name);
    end_line(joined(item.remarks, ", "), text);
    append_rows(item.rows, text);
    if (text.size() >= batch_size) text.flush();
  }
  text.flush();
}

}  // namespace perflet::listing
