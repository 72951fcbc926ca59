#include "binary/dwarf_type.h"

#include <algorithm>

#include "base/format.h"
#include "binary/dwarf_declarations.h"
#include "binary/dwarf_location.h"
#include "binary/part_count.h"

namespace perflet::binary {
namespace {

// A damaged file can have a cycle.
constexpr int deepest_type = 32;

std::vector<u64> dimensions_of(const Die& array) {
  std::vector<u64> counts;
  for (const Die& range : array.children()) {
    const u64 last = range.number(DW_AT_upper_bound).value_or(-1);
    counts.push_back(range.number(DW_AT_count).value_or(last + 1));
  }
  return counts;
}

std::string spell(const std::optional<Die>& die, const DebugInfo& info, int depth = 0) {
  if (!die || depth > deepest_type) return "void";
  const auto inner = [&] { return spell(die->follow(DW_AT_type), info, depth + 1); };
  const auto with_keyword = [&](std::string_view keyword) {
    if (die->name().empty()) return formatted("{} {{...}}", keyword);
    return info.unit_of(*die).has_scopes() ? info.qualified_name(*die)
                                           : formatted("{} {}", keyword, die->name());
  };

  switch (die->tag()) {
    case DW_TAG_pointer_type:
      return die->name().empty() ? inner() + "*" : std::string(die->name());
    case DW_TAG_reference_type:
      return inner() + "&";
    case DW_TAG_rvalue_reference_type:
      return inner() + "&&";
    case DW_TAG_const_type: {
      const std::string rest = inner();
      return rest.ends_with('*') ? rest + " const" : "const " + rest;
    }
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
      return inner();
    case DW_TAG_array_type:
      return formatted("{}[{}]", inner(), joined(dimensions_of(*die), "]["));
    case DW_TAG_subroutine_type:
      return inner() + "()";
    case DW_TAG_structure_type:
      return with_keyword("struct");
    case DW_TAG_union_type:
      return with_keyword("union");
    case DW_TAG_enumeration_type:
      return with_keyword("enum");
    default:
      return info.qualified_name(*die);
  }
}

std::optional<Die> peel(const Die& die) {
  Dwarf_Die plain;
  if (dwarf_peel_type(die.get(), &plain) != 0) return std::nullopt;
  return Die(plain).follow(DW_AT_signature).value_or(Die(plain));
}

Type of_base(const Die& die) {
  const u64 encoding = die.number(DW_AT_encoding).value_or(0);
  const u64 size = die.number(DW_AT_byte_size).value_or(0);
  if (size == 0) return {};  // Rust's `()`.
  if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float) {
    return {.kind = Type::Kind::real, .size = size, .is_complex = encoding == DW_ATE_complex_float};
  }

  Type type = Type::integer(size, encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
  type.is_character = size == 1 && die.name() == "char";
  return type;
}

Type of_array(const Type& element, std::span<const u64> dimensions) {
  if (dimensions.size() > deepest_type) return {.kind = Type::Kind::other};
  if (dimensions.empty()) return element;
  return of_array(element, dimensions.subspan(1)).array(dimensions[0]);
}

void place_member(const Die& die, const DebugInfo& info, Member& member) {
  member.bit_size = die.number(DW_AT_bit_size).value_or(0);
  member.bit_offset = die.number(DW_AT_data_bit_offset).value_or(0);

  if (const auto offset = die.attribute(DW_AT_data_member_location)) {
    const Expression record{.kind = Expression::Kind::object};
    const Expression address = evaluate(*offset, {.start = record}).address();
    const s64 distance = address.operands.size() == 2 ? address.operands[1].number : 0;
    if (address == record + distance) {
      member.bit_offset = 8 * static_cast<u64>(distance);
    } else {
      member.address = address;
    }
  }

  // Before DWARF 5, a bitfield counts from the top of the word that holds it.
  if (const auto from_top = die.number(DW_AT_bit_offset)) {
    const u64 word = die.number(DW_AT_byte_size).value_or(type_of(die, info).size);
    member.bit_offset += 8 * word - *from_top - member.bit_size;
  }
}

bool is_stored_in_record(const Die& die) {
  return die.tag() == DW_TAG_inheritance ||
         (die.tag() == DW_TAG_member && !die.has(DW_AT_declaration));
}

std::vector<Member> members_of(const Die& record, const DebugInfo& info) {
  std::vector<Member> members;
  for (const Die& die : record.children()) {
    if (!is_stored_in_record(die)) continue;
    Member& member = members.emplace_back(Member{
        .name = std::string(die.name()), .type = [die, &info] { return type_of(die, info); }});
    place_member(die, info, member);
  }
  return members;
}

// A destructor, or a constructor that copies or moves, that the programmer has written.
bool is_special_member(const Die& function, const Die& record) {
  if (function.flag(DW_AT_artificial) || function.flag(DW_AT_deleted) ||
      function.number(DW_AT_defaulted) == u64{DW_DEFAULTED_in_class}) {
    return false;
  }
  if (function.name().starts_with('~')) return true;

  const std::vector<Die> parameters = function.children();
  const auto source = parameters.size() == 2 ? parameters[1].follow(DW_AT_type) : std::nullopt;
  const auto referred = source ? source->follow(DW_AT_type) : std::nullopt;
  const auto plain = referred ? peel(*referred) : std::nullopt;
  return function.name() == record.name().substr(0, record.name().find('<')) && plain &&
         source->tag() != DW_TAG_pointer_type && plain->position() == record.position();
}

// clang states it; for GCC it follows from the members.
bool has_identity(const Die& record, PartCount& parts) {
  if (const auto stated = record.number(DW_AT_calling_convention)) {
    return stated == u64{DW_CC_pass_by_reference};
  }

  parts.add();
  return std::ranges::any_of(record.children(), [&](const Die& child) {
    if (child.number(DW_AT_virtuality).value_or(0) != 0) return true;
    if (child.tag() == DW_TAG_subprogram) return is_special_member(child, record);
    const auto type = is_stored_in_record(child) ? child.follow(DW_AT_type) : std::nullopt;
    const auto plain = type ? peel(*type) : std::nullopt;
    return plain && has_identity(*plain, parts);
  });
}

Type of_record(const Die& die, const DebugInfo& info) {
  Type type{.kind = Type::Kind::record,
            .size = die.number(DW_AT_byte_size).value_or(0),
            .tag = [die, &info] { return info.qualified_name(die); },
            .members = [die, &info] { return members_of(die, info); },
            .has_identity =
                [die] {
                  PartCount parts;
                  return has_identity(die, parts);
                }};
  if (die.has(DW_AT_declaration)) {
    type.definition = [die, &info] {
      return DwarfDeclarations(info, nullptr).find_type("::" + info.qualified_name(die));
    };
  }
  return type;
}

Type to_type(const Die& die, const DebugInfo& info, int depth);

Type of_plain(const Die& die, const DebugInfo& info, int depth) {
  const auto target = [die, &info] { return type_of(die, info); };
  const auto inner = [&] {
    const std::optional<Die> type = die.follow(DW_AT_type);
    return type && depth < deepest_type ? to_type(*type, info, depth + 1) : Type();
  };
  switch (die.tag()) {
    case DW_TAG_base_type:
      return of_base(die);
    case DW_TAG_enumeration_type:
      return die.has(DW_AT_type) ? inner()
                                 : Type::integer(die.number(DW_AT_byte_size).value_or(4), true);
    case DW_TAG_pointer_type:
      return {.kind = Type::Kind::pointer, .size = sizeof(u64), .target = target};
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return {.kind = Type::Kind::reference, .size = sizeof(u64), .target = target};
    case DW_TAG_unspecified_type:
      return Type::word();
    case DW_TAG_array_type:
      return of_array(inner(), dimensions_of(die));
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      return of_record(die, info);
    default:
      return {.kind = Type::Kind::other, .size = die.number(DW_AT_byte_size).value_or(0)};
  }
}

Type to_type(const Die& die, const DebugInfo& info, int depth) {
  const std::optional<Die> plain = peel(die);
  Type type = plain ? of_plain(*plain, info, depth) : Type();
  type.spelling = [die, &info] { return spell(die, info); };
  return type;
}

}  // namespace

Type to_type(const Die& die, const DebugInfo& info) {
  return to_type(die, info, 0);
}

Type type_of(const Die& die, const DebugInfo& info) {
  const std::optional<Die> type = die.follow(DW_AT_type);
  return type ? to_type(*type, info) : Type();
}

}  // namespace perflet::binary
