#include "probe/value.h"

#include <algorithm>

#include "base/error.h"
#include "binary/part_count.h"
#include "probe/member_names.h"

namespace perflet::probe {
namespace {

using binary::Expression;
using binary::Location;
using binary::Member;
using binary::Type;

Type defined(const Type& type) {
  if (!type.definition) return type;
  const std::optional<Type> whole = type.definition();
  if (!whole || whole->definition) {
    throw Error("the debug information declares {}, but does not define it", type.spelling())
        .note("clang defines every type only with -fstandalone-debug");
  }
  return *whole;
}

Location whereabouts(const Value& value) {
  return value.location.from_bit(value.bit_offset);
}

Value part_of(const Value& record, const Member& member) {
  Value part = record;
  part.type = member.type();
  part.bit_offset += member.bit_offset;
  part.bit_size = member.bit_size;
  if (member.address) {
    part.bit_offset = 0;
    part.location = located([&] {
      return Location::in_memory(member.address->substitute([&](const Expression& leaf) {
        return leaf.kind == Expression::Kind::object ? record.address() : leaf;
      }));
    });
  }
  return part;
}

// A record's own members hide those of its bases.
std::optional<Value> find_member(const Value& record, std::string_view name,
                                 binary::PartCount& parts) {
  parts.add();
  const std::vector<Member> members = defined(record.type).members();
  const auto own = std::ranges::find(members, name, &Member::name);
  if (own != members.end()) return part_of(record, *own);

  for (const Member& member : members) {
    if (!member.name.empty()) continue;
    const Value part = part_of(record, member);
    if (part.type.kind != Type::Kind::record || (part.type.definition && !part.type.definition())) {
      continue;
    }
    if (auto found = find_member(part, name, parts)) return found;
  }
  return std::nullopt;
}

Value record_in(const Value& value) {
  const Value plain = value.referent();
  return plain.type.kind == Type::Kind::pointer ? plain.pointee() : plain;
}

}  // namespace

std::optional<Value> Value::member(std::string_view name) const {
  const Value record = record_in(*this);
  binary::PartCount parts;
  return record.type.kind == Type::Kind::record ? find_member(record, name, parts) : std::nullopt;
}

Value Value::required_member(std::string_view name) const {
  if (auto found = member(name)) return *found;

  const Type record = record_in(*this).type;
  if (record.kind != Type::Kind::record) {
    throw Error("{} has no members", type.spelling())
        .note("{}",
              record.kind == Type::Kind::nothing
                  ? "cast it, as in ((struct request*)p)->len, or give the offset, as in +8(p):u32"
                  : "");
  }
  const std::vector<std::string> names = member_names(record);
  throw Error("{} has no member {}", record.spelling(), with_suggestion(name, names))
      .note("its members are {}", listed(names));
}

Value Value::element(s64 index) const {
  Value element = referent();
  const Type whole = element.type;
  if (whole.kind != Type::Kind::pointer && whole.kind != Type::Kind::array) {
    throw Error("{} is neither a pointer nor an array", whole.spelling());
  }
  if (whole.kind == Type::Kind::pointer) element = element.pointee();
  element.type = whole.target();
  if (element.type.kind == Type::Kind::nothing) {
    throw Error("{} points to no type", whole.spelling())
        .note("cast it, as in *(int*)p, or write +0(p):s32");
  }
  if (index == 0) return element;

  // An array of one is the old way to write one of any length.
  const u64 size = defined(element.type).size;
  if (whole.kind == Type::Kind::array && whole.size > size &&
      (index < 0 || index * size >= whole.size)) {
    throw Error("the index {} is outside {}", index, whole.spelling());
  }
  if (index > 0) {
    element.bit_offset += index * size * 8;
  } else {
    element.location = located(
        [&] { return Location::in_memory(element.address() + index * static_cast<s64>(size)); });
    element.bit_offset = 0;
  }
  return element;
}

Value Value::pointee() const {
  return {.type = type.target(),
          .location = located([&] { return whereabouts(*this).dereference(); }),
          .root = root};
}

Value Value::referent() const {
  return type.kind == Type::Kind::reference ? pointee() : *this;
}

Expression Value::bits() const {
  return location.read(bit_offset, std::min<u64>(bit_count(), 64));
}

Expression Value::address() const {
  return whereabouts(*this).address();
}

}  // namespace perflet::probe
