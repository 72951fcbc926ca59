#pragma once

#include <optional>
#include <string_view>

#include "binary/symbol_table.h"

// The text of /proc/kallsyms, or of a System.map.
namespace perflet::binary {

struct KallsymsLine {
  // Takes the next line that is a symbol off the front of `text`.
  static std::optional<KallsymsLine> take(std::string_view& text);

  bool is_function() const { return std::string_view("tTwW").contains(type); }

  u64 address = 0;  // 0 if kernel.kptr_restrict hides it.
  char type = 0;
  std::string_view name;
  std::string_view module;
};

// The symbols of one module, or with "" of the kernel's image. Empty if addresses are hidden.
SymbolTable kallsyms_table(std::string_view text, std::string_view module);

}  // namespace perflet::binary
