#pragma once

#include <string>
#include <string_view>

#include "base/integers.h"

namespace perflet {

// Of the character that `text` starts with, or 0 if that is not well formed.
size_t utf8_length(std::string_view text);

void append_utf8(std::string& text, u32 code_point);

// Some editors start a file with one.
std::string_view without_byte_order_mark(std::string_view text);

// One line of well-formed UTF-8 that is safe in a terminal and allowed in XML. The bytes of
// anything else become \xNN.
std::string printable(std::string_view text);

}  // namespace perflet
