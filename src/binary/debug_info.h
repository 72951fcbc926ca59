#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/function_name.h"
#include "binary/unit.h"

namespace perflet::binary {

class Executable;
class Instance;

// An executable's DWARF. Units are walked only when a question may concern them.
class DebugInfo {
 public:
  // Null if `file` has none.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const Executable& code);

  const Executable& code() const { return code_; }
  Dwarf* handle() const { return dwarf_.get(); }

  // The copies of the functions that have the clue in their names.
  std::vector<Instance> instances_with(const FunctionPattern::Clue& clue) const;

  // The function out of line whose code has this address.
  std::optional<Instance> instance_at(u64 address) const;

  std::vector<const Unit*> units_with(const FunctionPattern::Clue& clue) const;

  // The units that have code from a file whose path ends so.
  std::vector<const Unit*> units_from(std::string_view file) const;

  const Unit& unit_of(const Die& die) const;
  std::string qualified_name(const Die& die) const;

 private:
  struct UnitRange {
    Range range;
    size_t unit;
  };

  DebugInfo(Dwarf* dwarf, const ElfFile& file, const Executable& code);

  const Unit& unit(size_t index) const;

  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  const ElfFile& file_;
  const Executable& code_;
  std::vector<Die> roots_;
  mutable std::map<const Dwarf_CU*, Unit> units_;
  mutable std::map<std::tuple<std::string, bool, bool>, std::vector<const Unit*>> searches_;
  mutable std::vector<UnitRange> ranges_;
};

// Whether `path` is `tail`, or ends in a slash and `tail`.
bool path_ends_with(std::string_view path, std::string_view tail);

}  // namespace perflet::binary
