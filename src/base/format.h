#pragma once

#include <ctime>
#include <format>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace perflet {

std::string formatted_from(std::string_view format, std::format_args arguments);

// std::format, compiled once. Calling that itself adds three seconds to each file's compilation.
template <class... Args>
std::string formatted(std::format_string<Args...> format, Args&&... args) {
  return formatted_from(format.get(), std::make_format_args(args...));
}

// Each of the `items` as "{}" prints it.
std::string joined(std::ranges::input_range auto&& items, std::string_view separator) {
  std::string text;
  for (std::string_view before; const auto& item : items) {
    text.append(std::exchange(before, separator)).append(formatted("{}", item));
  }
  return text;
}

// Two small digits for each byte.
std::string hex_digits(Bytes bytes, std::string_view separator = "");

// By strftime, since std::chrono's zones ignore $TZ.
std::string local_time(time_t seconds, const char* format);

}  // namespace perflet
