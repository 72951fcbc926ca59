#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>
#include <vector>

#include "binary/range.h"

namespace perflet::binary {

// An entry of DWARF's tree. Attributes that it lacks are taken from its abstract origin or its
// declaration, except by `has`.
class Die {
 public:
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  int tag() const { return dwarf_tag(&die_); }
  bool has(unsigned name) const { return dwarf_hasattr(&die_, name) > 0; }

  std::optional<Dwarf_Attribute> attribute(unsigned name) const;
  std::optional<u64> number(unsigned name) const;
  std::optional<Die> follow(unsigned name) const;
  bool flag(unsigned name) const;

  // These are empty if there is none.
  std::string_view text(unsigned name) const;
  std::string_view name() const { return text(DW_AT_name); }
  std::string_view linkage_name() const;

  // The abstract instance of a concrete one, and then also the declaration of a definition.
  Die origin() const;
  Die declaration() const;

  std::vector<Range> ranges() const;
  std::vector<Die> children() const;

  // Its place in memory, which tells it from all others and is in the order of the file.
  const void* position() const { return die_.addr; }

  Dwarf_Die* get() const { return &die_; }

 private:
  // libdw caches an entry's abbreviation in it.
  mutable Dwarf_Die die_;
};

}  // namespace perflet::binary
