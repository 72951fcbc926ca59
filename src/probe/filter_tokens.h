#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perflet::probe {

struct FilterToken {
  enum class Kind { name, number, quoted, punctuation };

  bool is_any_of(std::initializer_list<std::string_view> spellings) const;

  // Whether it is in single quotes, and so could be a number as well as text.
  bool is_character() const { return text.starts_with('\'') && value.size() == 1; }
  bool is_text() const { return kind == Kind::quoted && !is_character(); }

  Kind kind = Kind::punctuation;
  std::string_view text;
  bool follows_space = false;

  // A name without its `$`, or the bytes that are quoted.
  std::string value;
};

// The tokens are views into `filter`. Throws unless they could be one expression, with balanced
// brackets and nothing that would reach beyond it in a C file.
std::vector<FilterToken> tokenize_filter(std::string_view filter);

// Whether the tokens that follow a name index it, match it with a glob, or compare it with text.
bool treats_as_text(std::span<const FilterToken> following);

// `bytes` as a literal of C.
std::string quote(std::string_view bytes, char mark);

}  // namespace perflet::probe
