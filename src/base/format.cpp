#include "base/format.h"

#include <array>

namespace perflet {

std::string formatted_from(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

std::string hex_digits(Bytes bytes, std::string_view separator) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (std::string_view before; const std::byte byte : bytes) {
    const auto value = std::to_integer<unsigned>(byte);
    text.append(std::exchange(before, separator)).append({digits[value / 16], digits[value % 16]});
  }
  return text;
}

std::string local_time(time_t seconds, const char* format) {
  tm parts{};
  if (localtime_r(&seconds, &parts) == nullptr) return "?";
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace perflet
