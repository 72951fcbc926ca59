#include "base/utf8.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/format.h"
#include "base/integers.h"

namespace perflet {
namespace {

// UTF-8 sorts as its code points do.
bool is_safe(std::string_view character) {
  if (character.size() == 1) return character[0] >= ' ' && character[0] != 0x7f;

  const bool is_control = character < "\u00a0";
  const bool ends_a_line = character == "\u2028" || character == "\u2029";
  const bool is_barred_from_xml = character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf";
  return !is_control && !ends_a_line && !is_barred_from_xml;
}

}  // namespace

size_t utf8_length(std::string_view text) {
  constexpr std::array<u32, 5> smallest{0, 0, 0x80, 0x800, 0x10000};

  const size_t length = std::countl_one(static_cast<u8>(text[0]));
  if (length == 0) return 1;
  if (length == 1 || length >= smallest.size() || length > text.size()) return 0;

  u32 code = static_cast<u8>(text[0]) & 0x7fU >> length;
  for (const u8 next : text.substr(1, length - 1)) {
    if (next >> 6 != 2) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void append_utf8(std::string& text, u32 code_point) {
  constexpr std::array<u32, 4> lead_marks{0x00, 0xc0, 0xe0, 0xf0};
  int following = (code_point > 0x7f) + (code_point > 0x7ff) + (code_point > 0xffff);
  text += static_cast<char>(lead_marks[following] | code_point >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (code_point >> (6 * following) & 0x3f));
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string printable(std::string_view text) {
  std::string result;
  size_t plain = 0;
  while (plain < text.size()) {
    const size_t length = utf8_length(text.substr(plain));
    if (length > 0 && is_safe(text.substr(plain, length))) [[likely]] {
      plain += length;
      continue;
    }
    result += text.substr(0, plain);
    result += formatted("\\x{:02x}", static_cast<u8>(text[plain]));
    text.remove_prefix(plain + 1);
    plain = 0;
  }
  return result.append(text);
}

}  // namespace perflet
