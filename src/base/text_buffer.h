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

  [[gnu::always_inline]] void append(std::string_view text) {
    copy(text.data(), text.size(), room(text.size()));
    end_ += text.size();
  }

  // For text from a recording. Control characters other than newline and tab become \xNN.
  void append_escaped(std::string_view text) { append_spelling_controls(text, true); }

  // For a name, in which those two would break a table or pass for another line.
  void append_line(std::string_view text) { append_spelling_controls(text, false); }

  // With zeros in front, to a length of `digits`, which is at least 1.
  void append_decimal(u64 value, size_t digits = 1) {
    if (value < decimal_word_limit && digits <= word_digits) [[likely]] {
      append_word(decimal_digits(value), digits);
    } else {
      append_long_decimal(value, digits);
    }
  }

  void append_hex(u64 value, size_t digits = 1) {
    for (; digits > hex_width; --digits) append('0');
    const size_t length = std::max(digits, hex_length(value));
    write_hex(value << 4 * (hex_width - length), room(hex_width));
    end_ += length;
  }

  // In hex, and with spaces in front to the length of the longest.
  void append_address(u64 value) {
    const size_t spaces = hex_width - hex_length(value);
    char* start = room(2 * hex_width);
    std::memset(start, ' ', hex_width);
    write_hex(value << 4 * spaces, start + spaces);
    end_ += hex_width;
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
  static constexpr size_t hex_width = 2 * sizeof(u64);
  static constexpr u64 decimal_word_limit = 100'000'000;
  static constexpr u64 each_byte = 0x0101010101010101;

  // Gives one digit in each byte, the first in the lowest. Each step splits every lane
  // of the word in two; the multiplications divide by 100 and by 10.
  static u64 decimal_digits(u64 value) {
    const u64 fours = value / 10'000 | value % 10'000 << 32;
    const u64 hundreds = fours * 10'486 >> 20 & 0x0000007f0000007f;
    const u64 twos = hundreds | (fours - 100 * hundreds) << 16;
    const u64 tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
  }

  static size_t hex_length(u64 value) { return (std::bit_width(value | 1) + 3) / 4; }

  // All sixteen digits at once.
  static void write_hex(u64 value, char* to) {
    using Vector [[gnu::vector_size(hex_width)]] = signed char;
    using Pair [[gnu::vector_size(hex_width)]] = u64;
    const Pair bytes{std::byteswap(value), 0};
    const auto low = std::bit_cast<Vector>(bytes);
    const auto high = std::bit_cast<Vector>(bytes >> 4);
    const Vector nibbles =
        __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) &
        0xf;
    const Vector digits = nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
    std::memcpy(to, &digits, sizeof digits);
  }

  // Most pieces are shorter than a call to the library is worth. Two copies that overlap do for a
  // whole range of sizes.
  [[gnu::always_inline]] static void copy(const char* from, size_t size, char* to) {
    const auto copy_ends = [&]<size_t part>() {
      std::memcpy(to, from, part);
      std::memcpy(to + size - part, from + size - part, part);
    };
    if (size > 64) {
      std::memcpy(to, from, size);
    } else if (size >= 32) {
      copy_ends.operator()<32>();
    } else if (size >= 16) {
      copy_ends.operator()<16>();
    } else if (size >= 8) {
      copy_ends.operator()<8>();
    } else if (size >= 4) {
      copy_ends.operator()<4>();
    } else if (size >= 2) {
      copy_ends.operator()<2>();
    } else if (size == 1) {
      *to = *from;
    }
  }

  void append_word(u64 digits, size_t at_least) {
    const size_t zeros = std::min<size_t>(std::countr_zero(digits) / 8, word_digits - at_least);
    const u64 ascii = (digits + '0' * each_byte) >> 8 * zeros;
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
