#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/integers.h"

namespace perflet::views {

using Names = std::initializer_list<std::string_view>;

// `names[index]`, or "" beyond the end.
inline std::string_view name_at(Names names, u64 index) {
  return index < names.size() ? std::span(names)[index] : "";
}

// The names of the set bits, lowest first. A bit named "" is left out.
inline std::string bit_names(u64 bits, Names names, std::string_view separator) {
  std::string text;
  for (const std::string_view name : names) {
    if ((bits & 1) != 0 && !name.empty()) text.append(text.empty() ? "" : separator).append(name);
    bits >>= 1;
  }
  return text;
}

}  // namespace perflet::views
