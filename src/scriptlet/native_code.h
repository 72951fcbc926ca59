#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perflet::scriptlet {

// A scriptlet's native hooks, as its object carries them.
struct NativeCode {
  static constexpr std::string_view section_prefix = "perfhook:";

  struct Function {
    // What follows the prefix in its section.
    std::string point;
    std::string symbol;
    bool returns_int = false;
  };

  // Nothing, if the object has none.
  static std::optional<NativeCode> in(std::string_view object);

  // `object` with a section that holds this. Compiled scriptlets have it, so its form never
  // changes: a line "POINT SYMBOL int|void" for each function, a NUL, and the library.
  std::string added_to(std::string_view object) const;

  // In the order of the source.
  std::vector<Function> functions;

  // A shared library for x86-64 and glibc.
  std::string library;
};

}  // namespace perflet::scriptlet
