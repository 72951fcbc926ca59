#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "base/lazy.h"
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
class KallsymsTable {
 public:
  KallsymsTable() = default;
  KallsymsTable(std::string_view text, std::string_view module);

  // For a list as the kernel writes it, in the order of addresses. Reading all of it would be half
  // of the time for a short recording, so each part waits until an address falls in it.
  static KallsymsTable of_ordered_image(std::string_view text);

  bool empty() const { return parts_.empty() || parts_.back()->empty(); }
  bool starts_within(Range range) const { return !empty() && parts_.front()->starts_within(range); }
  std::optional<FoundSymbol> find(u64 address, const NameCache& names) const;

 private:
  void add_part(std::string_view text, std::string_view module, bool is_last);

  std::deque<Lazy<SymbolTable>> parts_;

  // Of each part but the first.
  std::vector<u64> starts_;
};

}  // namespace perflet::binary
