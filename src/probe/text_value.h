#pragma once

#include <optional>

#include "probe/value.h"

namespace perflet::probe {

// Where the letters of a string are.
struct Letters {
  binary::Expression address;

  // Absent if a NUL ends them.
  std::optional<binary::Expression> length;
};

// Whether it is an array of `char`, or a string of C++, Rust or Go.
bool holds_text(const binary::Type& type);

// For such a value, a pointer or an array. Throws if it has no location.
Letters letters_of(const Value& value);

}  // namespace perflet::probe
