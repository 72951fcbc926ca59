#include "probe/text_value.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "binary/part_count.h"

namespace perflet::probe {
namespace {

using binary::Expression;
using binary::Type;

// C++'s are told by name, and read by their layouts, which the libraries' ABIs fix. clang often
// leaves their members out of the debug information.
enum class Layout { pointer, pointer_length, length_pointer, short_or_long, by_members };

constexpr std::array<std::pair<std::string_view, Layout>, 9> known_strings{{
    {"std::__cxx11::basic_string<char,", Layout::pointer_length},
    {"std::basic_string<char,", Layout::pointer},
    {"std::basic_string_view<char,", Layout::length_pointer},
    {"std::__1::basic_string<char,", Layout::short_or_long},
    {"std::__1::basic_string_view<char,", Layout::pointer_length},
    {"&str", Layout::pointer_length},
    {"&mut str", Layout::pointer_length},
    {"alloc::string::String", Layout::by_members},
    {"string", Layout::pointer_length},
}};

std::optional<Layout> layout_of(const Type& type) {
  if (type.kind != Type::Kind::record) return std::nullopt;
  const std::string tag = type.tag();

  // A C program may have a `struct string` too.
  const auto members = tag == "string" ? type.members() : std::vector<binary::Member>();
  if (tag == "string" && (members.size() != 2 || members[0].name != "str" ||
                          members[1].name != "len" || type.size != 16)) {
    return std::nullopt;
  }
  for (const auto& [name, layout] : known_strings) {
    const bool is_template = name.ends_with(',') && tag.starts_with(name) && tag.ends_with('>');
    if (tag == name || is_template) return layout;
  }
  return std::nullopt;
}

Expression word_of(const Value& value, u64 index) {
  return value.location.read(value.bit_offset + 64 * index, 64);
}

// libc++ keeps short text in the object itself, and marks long text in the lowest bit.
Letters short_or_long(const Value& value) {
  const Expression first_byte = value.location.read(value.bit_offset, 8);
  const Expression if_short = first_byte.bits(0, 1) + -1;
  const auto choose = [&](const Expression& when_short, const Expression& when_long) {
    return when_long ^ ((when_long ^ when_short) & if_short);
  };
  return {choose(value.address() + 1, word_of(value, 2)),
          choose(first_byte >> 1, word_of(value, 1))};
}

// Rust orders members as it likes, and each release wraps the pointer differently.
std::optional<Value> find_inside(const Value& value, const auto& is_wanted,
                                 binary::PartCount& parts) {
  parts.add();
  for (const binary::Member& member : value.type.members()) {
    auto part = value.member(member.name);
    if (!part) continue;
    if (is_wanted(member.name, part->type)) return part;
    if (part->type.kind != Type::Kind::record) continue;
    if (auto found = find_inside(*part, is_wanted, parts)) return found;
  }
  return std::nullopt;
}

Letters by_members(const Value& value) {
  binary::PartCount parts;
  const auto pointer = find_inside(
      value, [](std::string_view, const Type& type) { return type.kind == Type::Kind::pointer; },
      parts);
  const auto length =
      find_inside(value, [](std::string_view name, const Type&) { return name == "len"; }, parts);
  if (!pointer || !length) throw Error("the layout of {} is not known", value.type.spelling());
  return {pointer->bits(), length->bits()};
}

}  // namespace

bool holds_text(const Type& type) {
  return (type.kind == Type::Kind::array && type.target().is_character) || layout_of(type);
}

Letters letters_of(const Value& value) {
  const Type& type = value.type;
  if (value.is_raw_memory) return {value.address()};
  if (type.kind == Type::Kind::array) {
    if (type.size <= 1) return {value.address()};
    return {value.address(), Expression::constant(static_cast<s64>(type.size))};
  }
  if (type.kind == Type::Kind::pointer && holds_text(type.target())) {
    return letters_of(value.pointee());
  }
  if (type.kind == Type::Kind::pointer ||
      (type.kind == Type::Kind::integer && type.size == sizeof(u64))) {
    return {value.bits()};
  }

  const std::optional<Layout> layout = layout_of(type);
  if (!layout) throw Error("{} is not text, and does not point to any", type.spelling());
  switch (*layout) {
    case Layout::pointer:
      return {word_of(value, 0)};
    case Layout::pointer_length:
      return {word_of(value, 0), word_of(value, 1)};
    case Layout::length_pointer:
      return {word_of(value, 1), word_of(value, 0)};
    case Layout::short_or_long:
      return short_or_long(value);
    default:
      return by_members(value);
  }
}

}  // namespace perflet::probe
