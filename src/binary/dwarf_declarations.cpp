#include "binary/dwarf_declarations.h"

#include <algorithm>

#include "base/error.h"
#include "binary/dwarf_location.h"
#include "binary/dwarf_type.h"
#include "binary/executable.h"

namespace perflet::binary {
namespace {

std::string_view last_part_of(std::string_view name) {
  const size_t separator = name.rfind("::", name.find('<'));
  return separator == name.npos ? name : name.substr(separator + 2);
}

}  // namespace

std::optional<Die> DwarfDeclarations::find(const std::string& name, const Search& search) const {
  const std::string_view last_part = last_part_of(name);
  const std::string whole = name.starts_with("::") ? name.substr(2) : name;

  const auto choose = [&](std::span<const Unit* const> units) -> std::optional<Die> {
    std::map<std::string, Die> partial;
    for (const Unit* unit : units) {
      for (const auto& [full_name, die] : search(*unit, last_part)) {
        if (full_name == whole) return die;
        if (full_name.ends_with("::" + name)) partial.emplace(full_name, die);
      }
    }
    if (partial.size() > 1) {
      throw Error("`{}` could be `{}` or `{}`", name, partial.begin()->first,
                  partial.rbegin()->first);
    }
    return partial.empty() ? std::nullopt : std::optional(partial.begin()->second);
  };

  if (home_ != nullptr) {
    if (auto found = choose({&home_, 1})) return found;
  }
  const std::string word(last_part.substr(0, last_part.find('<')));
  return choose(info_.units_with({.word = word, .starts_a_name = true, .ends_a_name = true}));
}

std::optional<Variable> DwarfDeclarations::find_global(const std::string& name) const {
  const auto die = find(name, [&](const Unit& unit, std::string_view last_part) {
    Candidates found;
    for (const Die& variable : unit.variables()) {
      const bool is_defined = variable.has(DW_AT_location) || variable.has(DW_AT_const_value);
      if (is_defined && variable.name() == last_part) {
        found.emplace_back(info_.qualified_name(variable), variable);
      }
    }
    return found;
  });
  if (!die) return undescribed_ != nullptr ? undescribed_->find_global(name) : std::nullopt;

  Location location = location_of(*die, {});
  for (Location::Piece& piece : location.pieces) {
    if (piece.kind == Location::Piece::Kind::memory &&
        piece.expression.kind == Expression::Kind::address) {
      piece.expression = info_.code().variable_at(piece.expression.number);
    }
  }
  return Variable{name, type_of(*die, info_), std::move(location)};
}

std::optional<Type> DwarfDeclarations::find_type(const std::string& name) const {
  const auto die = find(name, [&](const Unit& unit, std::string_view last_part) {
    Candidates found;
    for (const Die& type : unit.types()) {
      if (type.name() == last_part && !type.has(DW_AT_declaration)) {
        found.emplace_back(info_.qualified_name(type), type);
      }
    }
    // In C, a typedef may have the name of a struct that is only declared where it is.
    std::ranges::stable_partition(
        found, [](const auto& candidate) { return candidate.second.tag() != DW_TAG_typedef; });
    return found;
  });
  return die ? std::optional(to_type(*die, info_)) : std::nullopt;
}

std::optional<s64> DwarfDeclarations::find_enumerator(const std::string& name) const {
  const bool is_qualified = name.contains("::");
  const auto die = find(name, [&](const Unit& unit, std::string_view last_part) {
    Candidates found;
    for (const Die& type : unit.types()) {
      if (type.tag() != DW_TAG_enumeration_type) continue;
      for (const Die& value : type.children()) {
        if (value.name() != last_part) continue;

        // A plain enumeration's values go with its name and without.
        const std::string inside = formatted("{}::{}", info_.qualified_name(type), last_part);
        const bool is_outside =
            !type.flag(DW_AT_enum_class) && !(is_qualified && inside.ends_with(name));
        found.emplace_back(is_outside ? unit.scope_of(type).append(last_part) : inside, value);
      }
    }
    return found;
  });
  const auto value = die ? die->attribute(DW_AT_const_value) : std::nullopt;
  return value ? constant_in(*value) : std::nullopt;
}

}  // namespace perflet::binary
