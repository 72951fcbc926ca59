#pragma once

#include <string_view>

namespace perflet::binary {

enum class Mangling { none, cpp, rust_legacy, rust_v0 };

// A symbol's name, told apart from what optimisers and linkers have added to it.
struct SymbolParts {
  static SymbolParts of(std::string_view symbol);

  Mangling mangling = Mangling::none;
  std::string_view stem;
  std::string_view suffixes;  // ".isra.0.cold"
  std::string_view version;   // "@@GLIBC_2.34"
};

}  // namespace perflet::binary
