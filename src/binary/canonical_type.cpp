#include "binary/canonical_type.h"

#include <algorithm>
#include <map>
#include <set>

#include "binary/name_syntax.h"

namespace perflet::binary {
namespace {

bool is_noise(std::string_view piece) {
  static const std::set<std::string_view> noise{" ",     "class",    "enum",    "struct",
                                                "union", "typename", "volatile"};
  return noise.contains(piece);
}

bool is_arithmetic_word(std::string_view piece) {
  static const std::set<std::string_view> words{"__int128", "char",  "double", "int",
                                                "long",     "short", "signed", "unsigned"};
  return words.contains(piece);
}

// The name of the type that is made of `words`, in any order.
std::string_view arithmetic_type(std::span<const std::string_view> words) {
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  const auto with_sign = [&](std::string_view unsigned_name) {
    return count("unsigned") > 0 ? unsigned_name
                                 : unsigned_name.substr(unsigned_name.find(' ') + 1);
  };

  if (count("double") > 0) return count("long") > 0 ? "long double" : "double";
  if (count("char") > 0) return count("signed") > 0 ? "signed char" : with_sign("unsigned char");
  if (count("short") > 0) return with_sign("unsigned short");
  if (count("long") > 0) {
    return with_sign(count("long") > 1 ? "unsigned long long" : "unsigned long");
  }
  return with_sign(count("__int128") > 0 ? "unsigned __int128" : "unsigned int");
}

std::string_view resolve_alias(std::string_view name) {
  static const std::map<std::string_view, std::string_view> aliases{
      {"int8_t", "signed char"},
      {"int16_t", "short"},
      {"int32_t", "int"},
      {"int64_t", "long"},
      {"intptr_t", "long"},
      {"off_t", "long"},
      {"pid_t", "int"},
      {"ptrdiff_t", "long"},
      {"size_t", "unsigned long"},
      {"ssize_t", "long"},
      {"uint8_t", "unsigned char"},
      {"uint16_t", "unsigned short"},
      {"uint32_t", "unsigned int"},
      {"uint64_t", "unsigned long"},
      {"uintptr_t", "unsigned long"},
      {"istream", "std::basic_istream<char, std::char_traits<char>>"},
      {"ostream", "std::basic_ostream<char, std::char_traits<char>>"},
      {"string", "std::basic_string<char, std::char_traits<char>, std::allocator<char>>"},
      {"string_view", "std::basic_string_view<char, std::char_traits<char>>"},
  };

  const std::vector<Component> components = components_of(name);
  const bool may_be_standard =
      components.size() == 1 || (components.size() == 2 && components[0].name == "std");
  const auto alias = may_be_standard ? aliases.find(components.back().name) : aliases.end();
  return alias != aliases.end() ? alias->second : name;
}

bool is_declarator(std::string_view piece) {
  return piece == "*" || piece == "&" || is_group(piece, '[') ||
         (is_group(piece, '(') && piece != anonymous_namespace);
}

// The first name among the pieces, which have no spaces. A second one is the parameter's.
std::string_view base_of(std::span<const std::string_view> pieces) {
  if (!pieces.empty() && is_arithmetic_word(pieces.front())) return arithmetic_type(pieces);

  const auto last = std::ranges::adjacent_find(pieces, [](auto one, auto next) {
    return one != "::" && one != "-" && one != "." && is_identifier_character(next.front());
  });
  return resolve_alias(text_of_pieces({pieces.begin(), last == pieces.end() ? last : last + 1}));
}

}  // namespace

CanonicalType CanonicalType::of(std::string_view text) {
  const auto bit_of_level = [](size_t level) { return level < 32 ? 1U << level : 0; };

  CanonicalType type;
  std::vector<std::string_view> base;
  for (const std::string_view piece : pieces_of(text)) {
    if (piece == "const") {
      type.const_levels |= bit_of_level(type.declarator.size());
    } else if (is_declarator(piece) && !base.empty()) {
      type.declarator.push_back(piece);
    } else if (type.declarator.empty() && !is_noise(piece)) {
      base.push_back(piece);
    }
  }
  type.base = base_of(base);

  // That a parameter itself is const is no part of a function's type.
  type.const_levels &= ~bit_of_level(type.declarator.size());
  return type;
}

}  // namespace perflet::binary
