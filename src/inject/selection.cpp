#include "inject/selection.h"

#include "base/error.h"
#include "base/text.h"

namespace perflet::inject {
namespace {

std::optional<u64> parse_seconds(std::string_view text, u64 if_empty) {
  constexpr size_t decimals = 9;
  if (text.empty()) return if_empty;

  const auto [whole, fraction] = cut(text, ".");
  if (fraction.size() > decimals) return std::nullopt;
  return parse_integer<u64>(fmt::format("{}{:0<{}}", whole, fraction, decimals));
}

}  // namespace

TimeRange TimeRange::parse(std::string_view text) {
  const auto [first, last] = cut(text, ",");
  const auto start = parse_seconds(trim(first), TimeRange().start);
  const auto end = parse_seconds(trim(last), TimeRange().end);
  if (!start || !end || trim(text).empty() || text.contains('x')) {
    throw Error::usage("`{}` is not a range of times", text)
        .note("write START,END in seconds as `perflet script` shows them, such as 120.5,121");
  }
  if (*start > *end) throw Error::usage("`{}` ends before it starts", text);
  return {*start, *end};
}

}  // namespace perflet::inject
