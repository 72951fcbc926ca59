#include "binary/unit.h"

#include <algorithm>
#include <utility>

#include "binary/dwarf_forms.h"

namespace perflet::binary {

Unit::Unit(const Die& root) : root_(root), has_scopes_(!is_c(dwarf_srclang(root.get()))) {
  visit_children(root, {});
}

void Unit::visit_children(const Die& die, Place place) {
  constexpr int deepest = 1000;
  if (++place.depth > deepest) return;

  Dwarf_Die child;
  for (int end = dwarf_child(die.get(), &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    latest_ = child.addr;
    dwarf_tag(&child);  // Caches the abbreviation, for the copy as well.
    visit(Die(child), place);
  }
}

void Unit::visit(const Die& die, Place place) {
  switch (die.tag()) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      types_.push_back(die);
      return visit_scope(die, place);
    case DW_TAG_namespace:
      return visit_scope(die, place);
    case DW_TAG_base_type:
    case DW_TAG_typedef:
    case DW_TAG_enumeration_type:
      return types_.push_back(die);
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
      return visit_function(die, place);
    case DW_TAG_lexical_block:
      return visit_children(die, place);
    case DW_TAG_member:
      if (!die.has(DW_AT_const_value)) return;
      [[fallthrough]];
    case DW_TAG_variable:
      if (place.copy == none) variables_.push_back(die);
      return;
    default:
      return;
  }
}

void Unit::visit_scope(const Die& die, Place place) {
  if (!has_scopes_) return;
  const size_t index = scopes_.size();
  scopes_.push_back({die, nullptr, std::exchange(place.scope, index)});
  visit_children(die, place);
  scopes_[index].last = latest_;
}

void Unit::visit_function(const Die& die, Place place) {
  if (die.has(DW_AT_declaration)) return;

  const bool is_inlined = die.tag() == DW_TAG_inlined_subroutine;
  const bool has_code = die.has(DW_AT_low_pc) || die.has(DW_AT_ranges);
  if (!has_code || (is_inlined && place.copy == none)) return visit_children(die, place);

  const size_t index = copies_.size();
  copies_.push_back(is_inlined ? Copy{die, place.copy, copies_[place.copy].outermost}
                               : Copy{die, index, index});
  place.copy = index;
  visit_children(die, place);
  copies_[index].end = copies_.size();
}

std::string Unit::scope_of(const Die& die) const {
  const auto start_of = [](const Scope& scope) { return scope.die.position(); };
  const auto after = std::ranges::lower_bound(scopes_, die.position(), {}, start_of);

  std::string names;
  for (size_t index = after - scopes_.begin() - 1; index != none; index = scopes_[index].parent) {
    const Scope& scope = scopes_[index];
    if (scope.last < die.position()) continue;
    const std::string_view name = scope.die.name();
    if (!name.empty() || scope.die.tag() == DW_TAG_namespace) {
      names.insert(0, std::string(name.empty() ? "(anonymous namespace)" : name) + "::");
    }
  }
  return names;
}

}  // namespace perflet::binary
