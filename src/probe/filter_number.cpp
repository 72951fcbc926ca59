#include "probe/filter_number.h"

#include <bit>
#include <cstdlib>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace perflet::probe {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// The power of ten that turns each into nanoseconds.
const std::map<std::string_view, int>& time_units() {
  static const std::map<std::string_view, int> units{{"ns", 0}, {"us", 3}, {"ms", 6}, {"s", 9}};
  return units;
}

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

// The value, if C takes `number` for an integer.
std::optional<u64> plain_integer(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_last_not_of("uUlL") + 1);
  if (digits.starts_with("0b")) return parse_integer<u64>(digits.substr(2), 2);
  return parse_integer<u64>(digits, digits.starts_with('0') ? 8 : 10);
}

// Exactly `digits` times ten to the `exponent`, where a double would make 1.1us 1100.0000000000002.
struct Decimal {
  std::string digits;
  int exponent = 0;
  bool is_scaled = false;  // By an exponent or a unit.
};

Decimal parse_decimal(std::string_view number) {
  const auto malformed = [number] {
    return Error::usage("`{}` is not a number", number).note("the units are ns, us, ms and s");
  };

  std::string_view rest = number;
  Decimal decimal{.digits = std::string(take_while(rest, decimal_digits))};
  if (take_while(rest, ".").size() > 1) throw malformed();
  const std::string_view fraction = take_while(rest, decimal_digits);
  decimal.digits += fraction;
  decimal.exponent = -static_cast<int>(fraction.size());

  if (!take_while(rest, "eE").empty()) {
    take_while(rest, "+");
    const auto exponent = parse_integer<s16>(take_while(rest, "-0123456789"));
    if (!exponent) throw malformed();
    decimal.exponent += *exponent;
    decimal.is_scaled = true;
  }

  if (is_time_unit(trim(rest))) {
    decimal.exponent += time_units().at(trim(rest));
    decimal.is_scaled = true;
  } else if (!rest.empty() && rest != "f") {
    throw malformed();
  }
  return decimal;
}

// In a form that strtod reads.
std::string scientific(std::string_view number) {
  if (const std::optional<u64> integer = plain_integer(number)) return std::to_string(*integer);
  const Decimal decimal = parse_decimal(number);
  return formatted("{}e{}", decimal.digits, decimal.exponent);
}

}  // namespace

bool starts_with_digit(std::string_view text) {
  return !text.empty() && decimal_digits.contains(text.front());
}

bool is_time_unit(std::string_view word) {
  return time_units().contains(word);
}

std::string integer_constant(std::string_view number) {
  if (plain_integer(number)) return std::string(number);

  auto [digits, exponent, is_scaled] = parse_decimal(number);
  if (!is_scaled && !number.contains('.')) {
    throw Error::usage("`{}` is not a 64-bit integer", number);
  }
  for (; exponent < 0 && digits.ends_with('0'); ++exponent) digits.pop_back();

  // Even "2.0" is refused, as whoever divides by it expects the fraction to be kept.
  if (!is_scaled || exponent < 0) {
    throw Error::usage("`{}` is not an integer", number)
        .note("a fraction can only be compared with a float or a double");
  }
  const std::optional<s64> value = parse_integer<s64>("0" + digits.append(exponent, '0'));
  if (!value) throw Error::usage("`{}` is too large", number);
  return formatted("{}L", *value);
}

u64 real_bits(std::string_view number, bool is_negative, u32 size) {
  const std::string text = (is_negative ? "-" : "") + scientific(number);
  if (size == sizeof(float)) return std::bit_cast<u32>(std::strtof(text.c_str(), nullptr));
  return std::bit_cast<u64>(std::strtod(text.c_str(), nullptr));
}

}  // namespace perflet::probe
