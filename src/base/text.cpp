#include "base/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/format.h"
#include "base/utf8.h"

namespace perflet {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const size_t end = separators.size() == 1 ? text.find(separators[0], start)
                                              : text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text,
                                                  std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

std::optional<double> parse_percent(std::string_view text) {
  remove_suffix(text, "%");
  double percent = 0;
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), percent);
  const bool is_valid =
      failure == std::errc() && stop == text.end() && percent >= 0 && percent <= 100;
  return is_valid ? std::optional(percent) : std::nullopt;
}

bool is_glob(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string suggest(std::string_view typed, std::span<const std::string> names) {
  constexpr size_t most_suggestions = 3;
  const size_t near = std::max<size_t>(2, typed.size() / 4);

  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (const std::string& name : names) {
    // People leave out a name's qualifiers as often as they mistype it.
    const bool is_tail = typed.size() > 3 && name.ends_with(typed);
    const size_t distance = is_tail ? 1 : edit_distance(typed, name);
    if (distance <= near && distance < typed.size()) ranked.emplace_back(distance, name);
  }
  if (ranked.empty()) return {};
  std::ranges::sort(ranked);

  std::vector<std::string_view> nearest;
  for (const auto& [distance, name] : ranked) {
    if (distance > ranked[0].first + 1 || nearest.size() == most_suggestions) break;
    nearest.push_back(name);
  }
  return formatted("did you mean `{}`?", joined(nearest, "` or `"));
}

std::string count_of(u64 count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string time_in_words(double nanoseconds) {
  constexpr std::array units{"ns", "us", "ms", "s"};
  double amount = nanoseconds;
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  return formatted("{:.{}f} {}", amount, amount < 10 && unit > 0 ? 1 : 0, units[unit]);
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const u8 first = text[0];
    const size_t length = utf8_length(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (first < ' ' || first == 0x7f || first == '"' || first == '\\') {
      quoted += formatted("\\u{:04x}", first);
    } else if (first == 0xc2 && static_cast<u8>(text[1]) < 0xa0) {
      quoted += formatted("\\u{:04x}", static_cast<u8>(text[1]));
    } else if (text.starts_with("\u2028") || text.starts_with("\u2029")) {
      // Some readers end a line at these.
      quoted += text.starts_with("\u2028") ? "\\u2028" : "\\u2029";
    } else {
      quoted += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return quoted + '"';
}

std::string size_in_words(u64 bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB"};
  if (bytes < 1000) return formatted("{} B", bytes);

  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 999.95 && unit + 1 < units.size(); ++unit) size /= 1000;
  return formatted("{:.1f} {}", size, units[unit]);
}

}  // namespace perflet
