#include "binary/range_map.h"

namespace perflet::binary {

RangeMap::RangeMap(std::vector<Item> items) {
  std::ranges::sort(items, {},
                    [](const Item& item) { return std::pair(item.range.start, item.value); });

  std::vector<Item> open;
  const auto close_until = [&](u64 address) {
    while (!open.empty() && open.back().range.end <= address) {
      const u64 end = open.back().range.end;
      while (!open.empty() && open.back().range.end <= end) open.pop_back();
      pieces_.push_back({end, open.empty() ? std::nullopt : std::optional(open.back().value)});
    }
  };

  pieces_.reserve(2 * items.size());
  for (const Item& item : items) {
    close_until(item.range.start);
    open.push_back(item);
    pieces_.push_back({item.range.start, item.value});
  }
  close_until(~u64{0});
}

std::optional<u32> RangeMap::find(u64 address) const {
  const auto after = std::ranges::upper_bound(pieces_, address, {}, &Piece::start);
  return after == pieces_.begin() ? std::nullopt : std::prev(after)->value;
}

}  // namespace perflet::binary
