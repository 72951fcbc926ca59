#include "binary/unit_search.h"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <numeric>

#include "binary/word_search.h"

namespace perflet::binary {
namespace {

using Clue = FunctionPattern::Clue;

// GCC writes a name that is no longer than an offset into the entry itself.
constexpr size_t longest_inline_name = 3;

// libdw has already decompressed it.
Bytes section(const ElfFile& file, std::string_view name) {
  const auto found = file.find_section(name);
  return found ? file.content(*found) : Bytes();
}

size_t find(std::string_view text, std::string_view word, size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, word.data(), word.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : text.npos;
}

// Offsets into the table of strings.
class Names {
 public:
  // Linkers store a string that is the end of another only as that.
  Names(std::string_view table, const Clue& clue) {
    for (size_t at = 0; (at = find(table, clue.word, at)) != table.npos; ++at) {
      const std::string_view after = table.substr(at + clue.word.size(), 1);
      if (clue.ends_a_name && !after.starts_with('\0') && after != "<") continue;

      // A destructor's name starts one before its word.
      const size_t start = clue.starts_a_name ? at - (table.substr(0, at).ends_with('~') ? 1 : 0)
                                              : table.rfind('\0', at) + 1;
      for (size_t offset = start; offset <= at; ++offset) offsets_.push_back(offset);
    }
    std::ranges::sort(offsets_);
    for (const u32 offset : offsets_) hashes_.set(hash(offset));
  }

  bool empty() const { return offsets_.empty(); }

  bool are_mentioned_in(Bytes bytes, size_t stride) const {
    // A search for one takes about a tenth of the time that looking each word up does.
    if (stride == 1 && offsets_.size() <= 8) {
      return std::ranges::any_of(
          offsets_, [&](u32 offset) { return find_word(bytes, 0, offset) < bytes.size(); });
    }
    for (size_t at = 0; at + sizeof(u32) <= bytes.size(); at += stride) {
      const u32 word = load<u32>(&bytes[at]);
      if (hashes_[hash(word)] && std::ranges::binary_search(offsets_, word)) return true;
    }
    return false;
  }

 private:
  static u16 hash(u32 offset) { return offset * 0x9e3779b1 >> 16; }

  std::vector<u32> offsets_;
  std::bitset<1 << 16> hashes_;
};

// The parts of a section that start at known offsets, each of which reaches to the next.
class Parts {
 public:
  Parts(Bytes whole, std::vector<u64> starts)
      : whole_(whole), starts_(starts), sorted_(std::move(starts)) {
    std::ranges::sort(sorted_);
  }

  Bytes operator[](size_t index) const {
    const auto next = std::ranges::upper_bound(sorted_, starts_[index]);
    const Bytes before_next =
        whole_.first(next != sorted_.end() ? std::min(*next, whole_.size()) : whole_.size());
    return before_next.subspan(std::min(starts_[index], before_next.size()));
  }

 private:
  Bytes whole_;
  std::vector<u64> starts_;
  std::vector<u64> sorted_;
};

// As after link-time optimisation, where the names are in units that have no code.
bool refers_to_other_units(Bytes abbreviations) {
  constexpr std::array<char, 2> origin{DW_AT_abstract_origin, DW_FORM_ref_addr};
  constexpr std::array<char, 2> declaration{DW_AT_specification, DW_FORM_ref_addr};
  const std::string_view text = text_of(abbreviations);
  return text.contains({origin.data(), origin.size()}) ||
         text.contains({declaration.data(), declaration.size()});
}

}  // namespace

std::vector<size_t> units_that_may_have(const Clue& clue, const ElfFile& file,
                                        std::span<const Die> units) {
  std::vector<size_t> indices(units.size());
  std::iota(indices.begin(), indices.end(), 0);
  if (clue.word.size() <= longest_inline_name || file.find_section(".gnu_debugaltlink")) {
    return indices;
  }
  const Bytes strings = section(file, ".debug_str");
  if (strings.empty()) return indices;
  const Names names(text_of(strings), clue);

  constexpr u64 none = -1;
  std::vector<u64> entry_starts, abbreviation_starts, name_starts;
  std::vector<bool> is_plain;
  for (const Die& unit : units) {
    Dwarf_Die root;
    u8 offset_size = 0;
    dwarf_cu_die(unit.get()->cu, &root, nullptr, &abbreviation_starts.emplace_back(), nullptr,
                 &offset_size, nullptr, nullptr);
    entry_starts.push_back(dwarf_dieoffset(unit.get()));
    name_starts.push_back(unit.number(DW_AT_str_offsets_base).value_or(none));

    // Not if it is split off, or from a compiler that keeps no table of strings.
    auto producer = unit.attribute(DW_AT_producer);
    is_plain.push_back(offset_size == sizeof(u32) && producer && producer->form != DW_FORM_string &&
                       unit.tag() == DW_TAG_compile_unit && !unit.has(DW_AT_GNU_dwo_name));
  }
  const Parts entries(section(file, ".debug_info"), entry_starts);
  const Parts abbreviations(section(file, ".debug_abbrev"), abbreviation_starts);
  const Parts name_tables(section(file, ".debug_str_offsets"), name_starts);

  std::erase_if(indices, [&](size_t unit) {
    if (!is_plain[unit] || refers_to_other_units(abbreviations[unit])) return false;
    if (names.empty()) return true;
    return name_starts[unit] != none ? !names.are_mentioned_in(name_tables[unit], sizeof(u32))
                                     : !names.are_mentioned_in(entries[unit], 1);
  });
  return indices;
}

}  // namespace perflet::binary
