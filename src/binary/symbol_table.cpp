#include "binary/symbol_table.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

namespace perflet::binary {

void SymbolTable::start_list(std::string_view text, size_t expected_count) {
  texts_.push_back(text);
  entries_.reserve(entries_.size() + expected_count);
}

// A radix sort, which keeps aliases in their order and skips the digits that all addresses share.
void SymbolTable::sort() {
  constexpr int digit_bits = 11;
  constexpr u64 digit_mask = (1 << digit_bits) - 1;

  if (std::ranges::is_sorted(entries_, {}, &Entry::start)) return;
  u64 varying = 0;
  for (const Entry& entry : entries_) varying |= entry.start ^ entries_.front().start;

  std::vector<Entry> sorted(entries_.size());
  for (int shift = 0; shift < 64; shift += digit_bits) {
    if ((varying >> shift & digit_mask) == 0) continue;
    std::array<u32, digit_mask + 1> places{};
    for (const Entry& entry : entries_) ++places[entry.start >> shift & digit_mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), u32{0});
    for (const Entry& entry : entries_) sorted[places[entry.start >> shift & digit_mask]++] = entry;
    entries_.swap(sorted);
  }
}

void SymbolTable::end_with_last_page() {
  constexpr u64 page_size = 4096;

  for (Entry& entry : entries_ | std::views::reverse) {
    if (entry.start != entries_.back().start) break;
    entry.size = static_cast<u32>(round_up(entry.start, page_size) + page_size - entry.start);
  }
}

std::string_view SymbolTable::name_of(const Entry& entry) const {
  const std::string_view text = texts_[entry.list];
  const std::string_view rest = text.substr(std::min<size_t>(entry.name, text.size()));
  const auto is_end = [](char next) {
    return next == '\0' || next == '\t' || next == '\n' || next == '\r';
  };
  return {rest.begin(), std::ranges::find_if(rest, is_end)};
}

// The one that perf shows. To it, the last alias of each list has a size even if it states none.
// But a stated size comes first: an empty function has the address of the one after it.
const SymbolTable::Entry& SymbolTable::choose(std::span<const Entry> aliases,
                                              const NameCache& names) const {
  if (aliases.size() == 1) return aliases.front();

  return *std::ranges::max_element(aliases, {}, [&](const Entry& alias) {
    const bool ends_its_list = &alias == &aliases.back() || (&alias + 1)->list != alias.list;
    const std::string_view name = names.spell(name_of(alias));
    return std::tuple(alias.has_size, alias.has_size || ends_its_list, alias.binding != STB_WEAK,
                      alias.binding == STB_GLOBAL, -static_cast<s64>(name.find_first_not_of('_')),
                      name.size());
  });
}

std::optional<FoundSymbol> SymbolTable::find(u64 address, const NameCache& names) const {
  // A function can have smaller ones inside it, and go on after them.
  constexpr int most_nested = 8;

  auto end = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int passed = 0; passed <= most_nested && end != entries_.begin(); ++passed) {
    auto first = std::prev(end);
    while (first != entries_.begin() && std::prev(first)->start == first->start) --first;
    const std::span aliases(first, end);

    const auto reaches = [&](const Entry& alias) {
      return address - alias.start < alias.size && (alias.has_size || passed == 0);
    };
    if (std::ranges::any_of(aliases, reaches)) {
      const Entry& chosen = choose(aliases, names);
      if (reaches(chosen)) {
        return FoundSymbol{names.spell(name_of(chosen)), chosen.start, chosen.has_size};
      }
    }
    end = first;
  }
  return std::nullopt;
}

std::optional<u64> SymbolTable::address_of(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (name_of(entry) == name) return entry.start;
  }
  return std::nullopt;
}

}  // namespace perflet::binary
