#include "views/compiled_format.h"

#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "views/traceevent.h"

namespace perflet::views {
namespace {

using Conversion = CompiledFormat::Conversion;
using Kind = Conversion::Kind;

bool is_code(Kind kind) {
  return kind == Kind::function || kind == Kind::code;
}

char unescaped(char letter) {
  return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
}

// Takes the text up to the next conversion. The format is still spelled as a C string.
std::string consume_literal(std::string_view& format) {
  std::string literal;
  while (!format.empty() && (format[0] != '%' || format.starts_with("%%"))) {
    const bool is_pair = format.size() > 1 && (format[0] == '\\' || format[0] == '%');
    literal += is_pair ? unescaped(format[1]) : format[0];
    format.remove_prefix(is_pair ? 2 : 1);
  }
  return escaped(literal);
}

std::optional<Kind> consume_kind(std::string_view& format) {
  if (remove_prefix(format, "d") || remove_prefix(format, "i")) return Kind::signed_decimal;
  if (remove_prefix(format, "u")) return Kind::decimal;
  if (remove_prefix(format, "x")) return Kind::hex;
  if (remove_prefix(format, "o")) return Kind::octal;
  if (remove_prefix(format, "s")) return Kind::text;
  if (!remove_prefix(format, "p")) return std::nullopt;

  if (remove_prefix(format, "S") || remove_prefix(format, "F")) return Kind::code;
  if (remove_prefix(format, "s") || remove_prefix(format, "f")) return Kind::function;
  const bool is_extended = !format.empty() && std::isalnum(static_cast<u8>(format[0])) != 0;
  return is_extended ? std::nullopt : std::optional(Kind::pointer);
}

// Takes what follows a `%`.
std::optional<Conversion> consume_conversion(std::string_view& format) {
  Conversion conversion;
  conversion.shows_base = remove_prefix(format, "#");
  conversion.aligns_left = remove_prefix(format, "-");
  conversion.pads_with_zeros = remove_prefix(format, "0") && !conversion.aligns_left;

  const auto width = std::from_chars(format.begin(), format.end(), conversion.width);
  if (width.ec == std::errc::result_out_of_range) return std::nullopt;
  format.remove_prefix(width.ptr - format.begin());

  if (remove_prefix(format, "ll") || remove_prefix(format, "l") || remove_prefix(format, "L") ||
      remove_prefix(format, "z")) {
    conversion.size = sizeof(u64);
  } else if (remove_prefix(format, "h")) {
    conversion.size = remove_prefix(format, "h") ? sizeof(u8) : sizeof(u16);
  }

  const auto kind = consume_kind(format);
  if (!kind) return std::nullopt;
  conversion.kind = *kind;
  if (*kind == Kind::pointer || is_code(*kind)) return {{.kind = *kind, .size = sizeof(u64)}};
  return conversion;
}

void print_number(const Conversion& conversion, u64 value, TextBuffer& out) {
  value &= ~u64{0} >> 8 * (sizeof value - conversion.size);
  const int width = conversion.pads_with_zeros ? conversion.width : 0;
  const auto digits_after = [&](std::string_view prefix) {
    out.append(prefix);
    return std::max(width - static_cast<int>(prefix.size()), 1);
  };

  switch (conversion.kind) {
    case Kind::signed_decimal:
      if (const s64 number = sign_extend(value, conversion.size); number < 0) {
        return out.append_decimal(-static_cast<u64>(number), digits_after("-"));
      }
      [[fallthrough]];
    case Kind::decimal:
      return out.append_decimal(value, std::max(width, 1));
    case Kind::hex:
      if (conversion.shows_base && value != 0) return out.append_hex(value, digits_after("0x"));
      return out.append_hex(value, std::max(width, 1));
    case Kind::octal: {
      std::array<char, 22> digits{};
      const char* end = std::to_chars(digits.begin(), digits.end(), value, 8).ptr;
      const int length = static_cast<int>(end - digits.data());
      const int shortest = std::max(width, length + (conversion.shows_base && value != 0 ? 1 : 0));
      for (int i = length; i < shortest; ++i) out.append('0');
      return out.append({digits.data(), end});
    }
    case Kind::pointer:
      if (value == 0) return out.append("(nil)");
      [[fallthrough]];
    case Kind::function:
    case Kind::code:
      out.append("0x");
      return out.append_hex(value);
    case Kind::text:
      std::unreachable();
  }
}

void print_code(const Conversion& conversion, u64 address, const CodeNamer& namer,
                TextBuffer& out) {
  const std::optional<CodeName> name = namer ? namer(address) : std::nullopt;
  if (!name) return print_number(conversion, address, out);

  out.append_line(name->function);
  if (conversion.kind == Kind::function) return;
  out.append("+0x");
  out.append_hex(name->offset);
}

}  // namespace

std::optional<CompiledFormat> CompiledFormat::compile(tep_event& event) {
  if (event.print_fmt.format == nullptr) return std::nullopt;

  CompiledFormat compiled;
  std::string_view format = event.print_fmt.format;
  const tep_print_arg* argument = event.print_fmt.args;
  for (compiled.ending_ = consume_literal(format); remove_prefix(format, "%");
       compiled.ending_ = consume_literal(format)) {
    const auto conversion = consume_conversion(format);
    if (!conversion) return std::nullopt;

    const bool is_text = conversion->kind == Kind::text;
    auto text = is_text ? TraceText::compile(event, argument) : TraceText();
    auto number = is_text ? TraceNumber() : TraceNumber::compile(event, argument);
    if (!text || !number) return std::nullopt;

    // The library pads each name of a table by itself, and a number in place of one not at all.
    if (is_text && conversion->width != 0 && !text->is_field()) return std::nullopt;

    compiled.steps_.push_back(
        {compiled.ending_, *conversion, std::move(*number), std::move(*text)});
    argument = argument->next;
  }
  return compiled;
}

bool CompiledFormat::names_code() const {
  return std::ranges::any_of(steps_,
                             [](const Step& step) { return is_code(step.conversion.kind); });
}

void CompiledFormat::print(Bytes raw, const CodeNamer& namer, TextBuffer& out) const {
  for (const auto& [before, conversion, number, text] : steps_) {
    out.append(before);
    const size_t start = out.size();
    if (conversion.kind == Kind::text) {
      text.print(raw, out);
    } else if (is_code(conversion.kind)) {
      print_code(conversion, number.evaluate(raw), namer, out);
    } else {
      print_number(conversion, number.evaluate(raw), out);
    }

    if (out.size() - start >= conversion.width) continue;
    if (conversion.aligns_left) {
      out.align_left(start, conversion.width);
    } else {
      out.align_right(start, conversion.width);
    }
  }
  out.append(ending_);
}

}  // namespace perflet::views
