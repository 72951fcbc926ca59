#pragma once

#include <string>

#include "base/integers.h"

namespace perflet::probe {

// One of a probe's arguments, as samples and scriptlets have it.
struct Field {
  enum class Kind { signed_integer, unsigned_integer, hexadecimal, real, text };

  bool operator==(const Field&) const = default;

  std::string name;
  Kind kind = Kind::hexadecimal;

  // Of the type that a number had in the program. Integers are kept widened to 8 bytes.
  u32 size = sizeof(u64);
};

}  // namespace perflet::probe
