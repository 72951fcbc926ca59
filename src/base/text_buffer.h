#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet {

// Text for bulk output. It formats several times faster than printf, because it parses no format
// and writes digits eight at a time.
class TextBuffer {
 public:
  TextBuffer() = default;
  TextBuffer(const TextBuffer&) = delete;
  TextBuffer& operator=(const TextBuffer&) = delete;

  void append(char letter) {
    *room(1) = letter;
    ++end_;
  }

  void append(std::string_view text) {
    text.copy(room(text.size()), text.size());
    end_ += text.size();
  }

  // For text from a recording. Control characters other than newline and tab become \xNN.
  void append_escaped(std::string_view text) { append_spelling_controls(text, true); }

  // For a name, in which those two would break a table or pass for another line.
  void append_line(std::string_view text) { append_spelling_controls(text, false); }

  // With zeros in front, to a length of `digits`, which is at least 1.
  void append_decimal(u64 value, size_t digits = 1) {
    if (value < decimal_word_limit && digits <= word_digits) [[likely]] {
      append_word(decimal_digits(value), digits, '0' * each_byte);
    } else {
      append_long_decimal(value, digits);
    }
  }

  void append_hex(u64 value, size_t digits = 1) {
    if (value >> 32 != 0 || digits > word_digits) {
      append_hex(value >> 32, digits > word_digits ? digits - word_digits : 1);
      digits = word_digits;
    }
    const u64 nibbles = hex_digits(static_cast<u32>(value));
    const u64 is_letter = (nibbles + 6 * each_byte) >> 4 & each_byte;
    append_word(nibbles, digits, '0' * each_byte + is_letter * ('a' - '0' - 10));
  }

  // In hex, and with spaces in front to the length of the longest.
  void append_address(u64 value) {
    constexpr size_t width = 2 * word_digits;
    const size_t digits = (std::bit_width(value | 1) + 3) / 4;
    std::memset(room(2 * width), ' ', width);
    end_ += width - digits;
    append_hex(value);
  }

  void append_decimal_right(u64 value, size_t width) {
    const size_t start = size();
    append_decimal(value);
    align_right(start, width);
  }

  void remove_suffix(char letter) {
    if (text().ends_with(letter)) --end_;
  }

  void append_signed(s64 value) {
    if (value < 0) append('-');
    append_decimal(value < 0 ? -static_cast<u64>(value) : value);
  }

  // Pad with spaces what has been appended since the size was `start`.
  void align_right(size_t start, size_t width);
  void align_left(size_t start, size_t width);

  std::string_view text() const { return {storage_.data(), size()}; }
  size_t size() const { return end_ - storage_.data(); }
  void clear() { end_ = storage_.data(); }

  // Writes the text to standard output, and clears it.
  void flush();

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr size_t word_digits = sizeof(u64);
  static constexpr u64 decimal_word_limit = 100'000'000;
  static constexpr u64 each_byte = 0x0101010101010101;

  // These two give one digit in each byte, the first in the lowest. Each step splits every lane
  // of the word in two; the multiplications divide by 100 and by 10.
  static u64 decimal_digits(u64 value) {
    const u64 fours = value / 10'000 | value % 10'000 << 32;
    const u64 hundreds = fours * 10'486 >> 20 & 0x0000007f0000007f;
    const u64 twos = hundreds | (fours - 100 * hundreds) << 16;
    const u64 tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
  }

  static u64 hex_digits(u64 value) {
    value = (value | value << 16) & 0x0000ffff0000ffff;
    value = (value | value << 8) & 0x00ff00ff00ff00ff;
    return std::byteswap((value | value << 4) & 0x0f0f0f0f0f0f0f0f);
  }

  void append_word(u64 digits, size_t at_least, u64 to_ascii) {
    const size_t zeros = std::min<size_t>(std::countr_zero(digits) / 8, word_digits - at_least);
    const u64 ascii = (digits + to_ascii) >> 8 * zeros;
    std::memcpy(room(sizeof ascii), &ascii, sizeof ascii);
    end_ += word_digits - zeros;
  }

  char* room(size_t size) {
    if (size > static_cast<size_t>(limit_ - end_)) [[unlikely]] {
      grow(size);
    }
    return end_;
  }

  void append_spelling_controls(std::string_view text, bool keeps_layout);
  void append_long_decimal(u64 value, size_t digits);
  void grow(size_t size);

  std::vector<char> storage_ = std::vector<char>(256);
  char* end_ = storage_.data();
  char* limit_ = end_ + storage_.size();
};

// What `append_escaped` and `append_line` make of `text`.
std::string escaped(std::string_view text);
std::string one_line(std::string_view text);

}  // namespace perflet
