#include "binary/die.h"

namespace perflet::binary {
namespace {

// A damaged file can have a cycle.
constexpr int longest_chain = 16;

Die follow_all(Die die, unsigned name) {
  for (int step = 0; step < longest_chain && die.has(name); ++step) {
    die = die.follow(name).value_or(die);
  }
  return die;
}

}  // namespace

std::optional<Dwarf_Attribute> Die::attribute(unsigned name) const {
  Dwarf_Attribute found;
  return dwarf_attr_integrate(&die_, name, &found) != nullptr ? std::optional(found) : std::nullopt;
}

std::optional<u64> Die::number(unsigned name) const {
  auto found = attribute(name);
  Dwarf_Word value = 0;
  return found && dwarf_formudata(&*found, &value) == 0 ? std::optional(value) : std::nullopt;
}

std::optional<Die> Die::follow(unsigned name) const {
  auto found = attribute(name);
  Dwarf_Die target;
  if (!found || dwarf_formref_die(&*found, &target) == nullptr) return std::nullopt;
  return Die(target);
}

bool Die::flag(unsigned name) const {
  auto found = attribute(name);
  bool value = false;
  return found && dwarf_formflag(&*found, &value) == 0 && value;
}

std::string_view Die::text(unsigned name) const {
  auto found = attribute(name);
  const char* value = found ? dwarf_formstring(&*found) : nullptr;
  return value != nullptr ? value : "";
}

std::string_view Die::linkage_name() const {
  const std::string_view standard = text(DW_AT_linkage_name);
  return standard.empty() ? text(DW_AT_MIPS_linkage_name) : standard;
}

Die Die::origin() const {
  return follow_all(*this, DW_AT_abstract_origin);
}

Die Die::declaration() const {
  return follow_all(origin(), DW_AT_specification);
}

std::vector<Range> Die::ranges() const {
  std::vector<Range> all;
  Dwarf_Addr base = 0;
  Range next;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die_, at, &base, &next.start, &next.end)) > 0;) {
    all.push_back(next);
  }
  return all;
}

std::vector<Die> Die::children() const {
  std::vector<Die> all;
  Dwarf_Die child;
  for (int end = dwarf_child(&die_, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    all.emplace_back(child);
  }
  return all;
}

}  // namespace perflet::binary
