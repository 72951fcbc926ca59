#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/integers.h"

namespace perflet {

std::string_view trim(std::string_view text);

// These say whether it was there.
bool remove_prefix(std::string_view& text, std::string_view prefix);
bool remove_suffix(std::string_view& text, std::string_view suffix);

// The non-empty pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

inline std::vector<std::string_view> lines(std::string_view text) {
  return split(text, "\n");
}

// What comes before and after the first `separator`. Without one, the second half is empty.
std::pair<std::string_view, std::string_view> cut(std::string_view text,
                                                  std::string_view separator);

// What follows the last slash, or all of it.
inline std::string_view file_name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// ASCII that a terminal shows as it is.
constexpr bool is_printable(char letter) {
  return letter >= ' ' && letter <= '~';
}

// The number that is the whole of `text`, if it fits. Decimal also accepts a `0x` prefix.
template <std::integral Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    text.remove_prefix(2);
    base = 16;
  }
  Integer value{};
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), value, base);
  return failure == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}

// A number from 0 to 100, with or without a `%` after it.
std::optional<double> parse_percent(std::string_view text);

bool is_glob(std::string_view pattern);
bool glob_matches(const std::string& pattern, const std::string& text);

// "did you mean `a` or `b`?" for the names nearest to `typed`, or nothing if none is near.
std::string suggest(std::string_view typed, std::span<const std::string> names);

// "1 sample", "2 samples".
std::string count_of(u64 count, std::string_view noun);

// "512 ns", "1.5 ms".
std::string time_in_words(double nanoseconds);

// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// "512 B", "1.5 MB".
std::string size_in_words(u64 bytes);

}  // namespace perflet
