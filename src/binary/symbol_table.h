#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/name_cache.h"
#include "binary/range.h"

namespace perflet::binary {

struct FoundSymbol {
  std::string_view name;
  u64 start = 0;
  bool has_size = true;
};

// Symbols by address. Few of them are ever asked for, so no name is read, and no choice among
// aliases is made, until then.
class SymbolTable {
 public:
  struct Entry {
    u64 start = 0;
    u32 size = 0;
    u32 name = 0;  // Where it starts in its list's text.
    u8 binding = 0;

    // Otherwise it reaches to the next symbol, and `size` is only a limit.
    bool has_size = false;

    u8 list = 0;
  };

  // Starts a list whose names are in `text`, and end at a NUL, a tab or a newline.
  void start_list(std::string_view text, size_t expected_count);

  void add(Entry entry) {
    entry.list = static_cast<u8>(texts_.size() - 1);
    entries_.push_back(entry);
  }

  // Comes between adding and finding.
  void sort();

  // For lists that have no sizes: the last symbol ends with the page after its own.
  void end_with_last_page();

  bool empty() const { return entries_.empty(); }
  bool starts_within(Range range) const {
    return !empty() && range.contains(entries_.front().start);
  }
  std::optional<FoundSymbol> find(u64 address, const NameCache& names) const;

  // Reads every name until it is found.
  std::optional<u64> address_of(std::string_view name) const;

 private:
  std::string_view name_of(const Entry& entry) const;
  const Entry& choose(std::span<const Entry> aliases, const NameCache& names) const;

  std::vector<std::string_view> texts_;
  std::vector<Entry> entries_;
};

}  // namespace perflet::binary
