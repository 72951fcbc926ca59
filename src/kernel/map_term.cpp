#include "kernel/map_term.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

// "1,4...6]"
std::vector<MapTerm::Range> parse_indices(std::string_view text) {
  const auto mistake = [&] {
    return Error::usage("`[{}` is not a list of indices, such as [1,4...6] or [all]", text);
  };
  const auto items = split(cut(text, "]").first, ", ");
  if (items.empty() || text.find(']') != text.size() - 1) throw mistake();
  if (text == "all]") return {};

  std::vector<MapTerm::Range> ranges;
  for (const std::string_view item : items) {
    const auto first = parse_integer<u32>(cut(item, "...").first);
    const auto last = item.contains("...") ? parse_integer<u32>(cut(item, "...").second) : first;
    if (!first || !last || *first > *last) throw mistake();
    ranges.push_back({*first, *last});
  }
  return ranges;
}

}  // namespace

MapTerm MapTerm::parse(std::string_view key, std::string_view value) {
  const auto [target, indices] = cut(key, "[");
  const auto [name, part] = cut(target, ".");
  MapTerm term{.map = std::string(name)};
  if (key.contains('[')) term.indices = parse_indices(indices);

  if (part == "event" && !value.empty()) {
    term.event = value;
  } else if (const auto number = parse_integer<u64>(value); part == "value" && number) {
    term.number = *number;
  } else {
    throw Error::usage("cannot understand the term `map:{}={}`", key, value)
        .note("write map:NAME.value=NUMBER or map:NAME.event=EVENT");
  }
  return term;
}

bool MapTerm::covers(u32 index) const {
  return indices.empty() || std::ranges::any_of(indices, [&](const Range& range) {
           return range.first <= index && index <= range.last;
         });
}

}  // namespace perflet::kernel
