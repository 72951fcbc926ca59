#pragma once

#include <string>
#include <string_view>

#include "base/integers.h"

// The numbers in a filter: C's, and times such as "1.5ms", which are nanoseconds.
namespace perflet::probe {

bool starts_with_digit(std::string_view text);

bool is_time_unit(std::string_view word);

// The number as an integer constant of C. Throws if it has a fraction.
std::string integer_constant(std::string_view number);

// The bits of the nearest float, if `size` is 4, or else of the nearest double.
u64 real_bits(std::string_view number, bool is_negative, u32 size);

}  // namespace perflet::probe
