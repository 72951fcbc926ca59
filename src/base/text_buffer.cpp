#include "base/text_buffer.h"

#include <unistd.h>

#include "base/files.h"

namespace perflet {
namespace {

// How many bytes at the start of `text` a terminal would obey: an ASCII control, or one of
// U+0080 to U+009F.
size_t control_length(std::string_view text, bool keeps_layout) {
  const auto first = static_cast<u8>(text[0]);
  if (first < ' ') return keeps_layout && (first == '\n' || first == '\t') ? 0 : 1;
  if (first == 0x7f) return 1;
  return first == 0xc2 && text.size() > 1 && (static_cast<u8>(text[1]) & 0xe0) == 0x80 ? 2 : 0;
}

// Whether all eight bytes are from ' ' to '~'. Names in C++ are long.
bool is_plain(u64 word) {
  constexpr u64 each = 0x0101010101010101;
  return (((word - ' ' * each) | (word + each) | word) & 0x80 * each) == 0;
}

}  // namespace

void TextBuffer::append_spelling_controls(std::string_view text, bool keeps_layout) {
  size_t plain = 0;
  while (plain < text.size()) {
    if (plain + sizeof(u64) <= text.size() && is_plain(load<u64>(bytes_of(text).data() + plain))) {
      plain += sizeof(u64);
      continue;
    }
    const size_t length = control_length(text.substr(plain), keeps_layout);
    if (length == 0) [[likely]] {
      ++plain;
      continue;
    }
    append(text.substr(0, plain));
    for (const char letter : text.substr(plain, length)) {
      append("\\x");
      append_hex(static_cast<u8>(letter), 2);
    }
    text.remove_prefix(plain + length);
    plain = 0;
  }
  append(text);
}

void TextBuffer::align_right(size_t start, size_t width) {
  const size_t length = size() - start;
  if (length >= width) return;

  char* text = room(width) - length;
  std::memmove(text + width - length, text, length);
  std::memset(text, ' ', width - length);
  end_ = text + width;
}

void TextBuffer::align_left(size_t start, size_t width) {
  const size_t length = size() - start;
  if (length >= width) return;

  std::memset(room(width), ' ', width - length);
  end_ += width - length;
}

void TextBuffer::flush() {
  write_all(STDOUT_FILENO, bytes_of(text()), "standard output");
  clear();
}

void TextBuffer::append_long_decimal(u64 value, size_t digits) {
  append_decimal(value / decimal_word_limit, digits > word_digits ? digits - word_digits : 1);
  append_decimal(value % decimal_word_limit, word_digits);
}

void TextBuffer::grow(size_t size) {
  const size_t used = this->size();
  storage_.resize(2 * (used + size));
  end_ = storage_.data() + used;
  limit_ = storage_.data() + storage_.size();
}

std::string escaped(std::string_view text) {
  TextBuffer buffer;
  buffer.append_escaped(text);
  return std::string(buffer.text());
}

std::string one_line(std::string_view text) {
  TextBuffer buffer;
  buffer.append_line(text);
  return std::string(buffer.text());
}

}  // namespace perflet
