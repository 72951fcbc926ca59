#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/debug_info.h"
#include "binary/dwarf_location.h"
#include "binary/type.h"

namespace perflet::binary {

// One copy of a function's code, out of line or inlined, as DWARF describes it.
class Instance {
 public:
  Instance(const DebugInfo& info, const Unit& unit, size_t copy)
      : info_(&info), unit_(&unit), copy_(copy) {}

  // The one out of line that has `address`.
  static std::optional<Instance> around(const DebugInfo& info, const Unit& unit, u64 address);

  bool operator==(const Instance&) const = default;

  // The most deeply inlined copy in this one that has `address`, or this one.
  Instance innermost_at(u64 address) const;

  // The one that this is inlined in, and the one out of line that holds all. Else this one.
  Instance parent() const { return {*info_, *unit_, unit_->copies()[copy_].parent}; }
  Instance outermost() const { return {*info_, *unit_, unit_->copies()[copy_].outermost}; }

  bool is_inlined() const { return parent().copy_ != copy_; }

  // Only then do compilers describe a function's calls, or a variable by a list of places.
  bool is_optimised() const;

  // False if the linker has dropped its code.
  bool is_live() const;

  // GCC splits a function's rarely needed part off, and may then inline that again.
  bool is_rejoined_part() const;

  bool is_same_function(const Instance& other) const;

  // As its symbol has it, and as the source does, with typedefs.
  FunctionName name() const;
  FunctionName source_name() const;

  std::string file() const;
  int line() const;

  // For an inlined copy: "file.c:12".
  std::string call_site() const;

  u64 entry() const;
  CodePoint entry_point() const {
    return {entry(), die().number(DW_AT_GNU_entry_view).value_or(0)};
  }

  // Where an inlined copy is entered as well, because GCC has duplicated its start, as it does when
  // it peels or unrolls a loop. Only the table of lines has those.
  std::vector<CodePoint> other_entries() const;

  std::vector<Range> ranges() const { return die().ranges(); }

  // Where the compiler says that the frame is ready.
  std::optional<u64> prologue_end() const;

  // The parameters in their order, then the locals from the innermost block outwards.
  std::vector<Variable> variables_at(CodePoint point) const;

  Variable result() const;

  const DebugInfo& info() const { return *info_; }
  const Unit& unit() const { return *unit_; }
  const Die& die() const { return unit_->copies()[copy_].die; }

 private:
  std::vector<Die> parameters() const;

  const DebugInfo* info_;
  const Unit* unit_;
  size_t copy_;
};

// `path`, from a table of the unit `root`, made absolute if the unit says where it was compiled.
std::string full_path(const Die& root, const char* path);

}  // namespace perflet::binary
