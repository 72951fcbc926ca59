#pragma once

#include <string_view>
#include <vector>

namespace perflet::binary {

// A C++ type, in a form that is the same for its usual spellings on x86-64.
struct CanonicalType {
  // The views are into `text`, or into constants. A parameter's name in it is left out.
  static CanonicalType of(std::string_view text);

  // "unsigned long", "net::Request", "std::vector<int>"
  std::string_view base;

  // What is made of it: "*", "&", "[4]", "(*)", "(int, char)".
  std::vector<std::string_view> declarator;

  // Bit 0 is for the base, and the next ones for the pieces of the declarator.
  unsigned const_levels = 0;
};

}  // namespace perflet::binary
