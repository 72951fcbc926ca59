#include "hooks/ubpf_format.h"

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "ubpf/arithmetic.h"

namespace perflet::hooks {
namespace {

constexpr int widest_field = 4096;

struct Conversion {
  std::string flags;
  int width = 0;       // If negative, the value goes on the left.
  int precision = -1;  // If negative, there is none.
  int bits = 32;
  char kind = '\0';

  // libc lays the value out, from a format that holds nothing unchecked.
  std::string print(std::string_view type, auto value) const {
    const std::string format = formatted("%{}*.*{}", flags, type);
    std::string text(std::snprintf(nullptr, 0, format.c_str(), width, precision, value), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }

  std::string pad(std::string_view text) const {
    return flags.contains('-') || width < 0 ? formatted("{}{:{}}", text, "", room_beside(text))
                                            : formatted("{:{}}{}", "", room_beside(text), text);
  }

  s64 room_beside(std::string_view text) const {
    return std::max<s64>(std::abs(width) - std::ssize(text), 0);
  }
};

class Formatter {
 public:
  Formatter(std::string_view format, std::span<const u64> values, const ubpf::Memory& memory)
      : rest_(format), values_(values), memory_(memory) {}

  std::string run() && {
    std::string output;
    while (!rest_.empty()) {
      output += take(rest_.find('%'));
      if (remove_prefix(rest_, "%")) output += convert(read_conversion());
    }
    return output;
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_any_of(std::string_view characters) {
    return take(rest_.find_first_not_of(characters));
  }

  u64 next_value() {
    if (used_ == values_.size()) {
      throw Error("the format asks for more than {}", count_of(values_.size(), "value"));
    }
    return values_[used_++];
  }

  int read_number() {
    if (remove_prefix(rest_, "*")) return static_cast<int>(next_value());
    const std::string_view digits = take_any_of("0123456789");
    return digits.empty() ? 0 : parse_integer<int>(digits).value_or(INT32_MAX);
  }

  int read_bits() {
    if (remove_prefix(rest_, "hh")) return 8;
    if (remove_prefix(rest_, "h")) return 16;
    return take_any_of("lzjt").empty() ? 32 : 64;
  }

  Conversion read_conversion() {
    Conversion conversion{.flags = std::string(take_any_of("-+ #0"))};
    conversion.width = read_number();
    if (remove_prefix(rest_, ".")) conversion.precision = read_number();
    conversion.bits = read_bits();
    if (rest_.empty()) throw Error("the format ends in the middle of a conversion");
    conversion.kind = take(1).front();

    if (std::abs(s64{conversion.width}) > widest_field ||
        (conversion.kind != 's' && conversion.precision > widest_field)) {
      throw Error("the format has a field wider than {}", widest_field);
    }
    return conversion;
  }

  std::string convert(const Conversion& conversion) {
    switch (conversion.kind) {
      case '%':
        return "%";
      case 'd':
      case 'i':
        return conversion.print(
            "jd", static_cast<intmax_t>(ubpf::sign_extend(next_value(), conversion.bits)));
      case 'u':
      case 'o':
      case 'x':
      case 'X':
        return conversion.print(formatted("j{}", conversion.kind),
                                uintmax_t{next_value() & UINT64_MAX >> (64 - conversion.bits)});
      case 'c':
        return conversion.pad(std::string(1, static_cast<char>(next_value())));
      case 'p':
        return conversion.pad(formatted("{:#x}", next_value()));
      case 's':
        return conversion.pad(memory_.text(next_value(), conversion.precision < 0
                                                             ? std::string_view::npos
                                                             : conversion.precision));
      default:
        throw Error("the format has `%{}`, which is not one of d i u o x X c p s", conversion.kind);
    }
  }

  std::string_view rest_;
  std::span<const u64> values_;
  size_t used_ = 0;
  const ubpf::Memory& memory_;
};

}  // namespace

std::string format_checked(std::string_view format, std::span<const u64> values,
                           const ubpf::Memory& memory) {
  return Formatter(format, values, memory).run();
}

}  // namespace perflet::hooks
