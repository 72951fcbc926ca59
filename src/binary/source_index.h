#pragma once

#include <functional>

#include "base/hash_map.h"
#include "binary/inlined_calls.h"
#include "binary/name_cache.h"
#include "binary/source_frame.h"
#include "binary/source_lines.h"
#include "binary/split_unit.h"

namespace perflet::binary {

// From an address to inlined calls and source lines. A unit is indexed when it is first hit, and
// any thread may ask. What is damaged or missing is reported, and then left out.
class SourceIndex {
 public:
  // All but the strings must outlive the index.
  struct Files {
    const DebugSections& main;
    const DebugSections* shared = nullptr;   // From dwz.
    const DebugSections* package = nullptr;  // A .dwp.
    std::vector<std::string> split_folders;
  };
  using Report = std::function<void(std::string_view problem)>;

  SourceIndex(Files files, const NameCache& names, Report report);

  // The innermost first. The last is the function that is not inlined, and is given no name.
  std::vector<SourceFrame> frames_at(u64 address, bool wants_lines) const;

 private:
  // What is known of one unit.
  struct Indexed {
    Indexed(const SourceIndex& index, const DwarfUnit& unit);

    const DwarfUnit& whole() const { return *split ? (*split)->unit() : unit; }

    const DwarfUnit& unit;
    Lazy<std::unique_ptr<SplitUnit>> split;
    Lazy<InlinedCalls> calls;
    Lazy<SourceLines> lines;
  };

  void add_units(const DwarfUnits& units, std::vector<RangeMap::Item>& extents);
  std::string_view name_of(EntryPlace call, const Indexed& caller) const;
  std::string scopes_of(EntryPlace entry, const Indexed& caller) const;

  // Gives an empty value if `make` throws.
  template <class Make>
  std::invoke_result_t<Make> attempt(Make make) const;

  Files files_;
  const NameCache& names_;
  Report report_;
  Range code_;
  std::unique_ptr<DwarfUnits> shared_units_;
  std::unique_ptr<DwarfUnits> units_;
  std::deque<Indexed> indexed_;
  HashMap<u64, const Indexed*> by_unit_;
  RangeMap by_address_;

  // Those that had to be put together, by where their entries are.
  mutable std::mutex mutex_;
  mutable HashMap<std::pair<u64, u64>, std::string_view> qualified_names_;
};

}  // namespace perflet::binary
