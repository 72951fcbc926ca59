#include "probe/filter_tokens.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "binary/name_syntax.h"
#include "probe/filter_number.h"

namespace perflet::probe {
namespace {

using binary::is_identifier_character;
using Kind = FilterToken::Kind;

// clang recurses for each operator, and each glob is 2 kB of data.
constexpr size_t most_tokens = 2000;

size_t end_of_word(std::string_view text, size_t at) {
  while (at < text.size() && is_identifier_character(text[at])) ++at;
  return at;
}

FilterToken read_name(std::string_view text) {
  const size_t start = text.starts_with('$') ? 1 : 0;
  size_t end = end_of_word(text, start);
  while (text.substr(end).starts_with("::")) end = end_of_word(text, end + 2);
  return {.kind = Kind::name,
          .text = text.substr(0, end),
          .value = std::string(text.substr(start, end - start))};
}

FilterToken read_number(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const auto continues_at = [&](size_t at) {
    const bool follows_e = at > 0 && std::tolower(text[at - 1]) == 'e' && !is_hexadecimal;
    return text[at] == '.' || (follows_e && (text[at] == '-' || text[at] == '+'));
  };
  size_t end = end_of_word(text, 0);
  while (end < text.size() && continues_at(end)) end = end_of_word(text, end + 1);

  // In C no name follows a number, so this is a unit even if a field is called the same.
  const size_t next = std::min(text.find_first_not_of(' ', end), text.size());
  const size_t next_end = end_of_word(text, next);
  if (is_time_unit(text.substr(next, next_end - next))) end = next_end;
  return {.kind = Kind::number, .text = text.substr(0, end)};
}

// Takes what follows a backslash, if C gives it a meaning. Otherwise the backslash stays, for the
// sake of a glob's `\*`.
char take_escape(std::string_view& text) {
  constexpr std::string_view letters = "abfnrtv\\'\"";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"";

  if (const size_t index = letters.find(text.front()); index != std::string_view::npos) {
    text.remove_prefix(1);
    return meanings[index];
  }

  const bool is_hexadecimal = text.starts_with('x');
  const std::string_view digits = is_hexadecimal ? text.substr(1, 2) : text.substr(0, 3);
  u8 byte = 0;
  const auto [end, failure] =
      std::from_chars(digits.begin(), digits.end(), byte, is_hexadecimal ? 16 : 8);
  if (failure != std::errc()) return '\\';
  text = {end, text.end()};
  return static_cast<char>(byte);
}

FilterToken read_quoted(std::string_view text) {
  std::string bytes;
  for (std::string_view rest = text.substr(1); !rest.empty();) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == text.front()) {
      return {.kind = Kind::quoted, .text = {text.begin(), rest.begin()}, .value = bytes};
    }
    bytes += next == '\\' && !rest.empty() ? take_escape(rest) : next;
  }
  throw Error::usage("{} lacks its closing quote", text);
}

FilterToken read_punctuation(std::string_view text) {
  // Comments, and C's other spellings of braces, brackets and `#`.
  static constexpr std::array<std::string_view, 7> refused{"//", "/*", "<%", "%>",
                                                           "<:", ":>", "%:"};
  static constexpr std::array<std::string_view, 9> pairs{
      "==", "!=", "!~", "<=", ">=", "<<", ">>", "&&", "||"};
  constexpr std::string_view singles = "()[]+-*/%&|^~!<>?:,";

  const std::string_view pair = text.substr(0, 2);
  if (std::ranges::contains(pairs, pair)) return {.text = pair};
  if (std::ranges::contains(refused, pair)) throw Error::usage("unexpected `{}`", pair);
  if (pair == "->" || text.starts_with('.')) {
    throw Error::usage("a filter cannot read members")
        .note("list `req->len` among the probe's arguments, and call it by its last member, `len`");
  }
  if (text.starts_with('=')) {
    throw Error::usage("`=` would assign").note("`==` compares, and `~` matches a glob");
  }
  if (!singles.contains(text.front())) throw Error::usage("unexpected `{}`", cut(text, " ").first);
  return {.text = text.substr(0, 1)};
}

FilterToken read_token(std::string_view text) {
  if (starts_with_digit(text.substr(text.starts_with('.') ? 1 : 0))) return read_number(text);
  if (text.starts_with('"') || text.starts_with('\'')) return read_quoted(text);
  if (is_identifier_character(text.front()) || text.starts_with('$') || text.starts_with("::")) {
    return read_name(text);
  }
  return read_punctuation(text);
}

void check_brackets(const std::vector<FilterToken>& tokens) {
  std::vector<std::string_view> awaited;
  for (const FilterToken& token : tokens) {
    if (token.is_any_of({"(", "["})) awaited.emplace_back(token.text == "(" ? ")" : "]");
    if (!token.is_any_of({")", "]"})) continue;
    if (awaited.empty() || awaited.back() != token.text) {
      throw Error::usage("unmatched `{}`", token.text);
    }
    awaited.pop_back();
  }
  if (!awaited.empty()) throw Error::usage("a `{}` is missing", awaited.back());
}

}  // namespace

bool FilterToken::is_any_of(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::contains(spellings, text);
}

std::vector<FilterToken> tokenize_filter(std::string_view filter) {
  std::vector<FilterToken> tokens;
  for (std::string_view rest = trim(filter); !rest.empty();) {
    const std::string_view start = trim(rest);
    FilterToken& token = tokens.emplace_back(read_token(start));
    token.follows_space = start.size() < rest.size();
    rest = start.substr(token.text.size());
    if (tokens.size() > most_tokens) throw Error::usage("it has more than {} tokens", most_tokens);
  }

  if (tokens.empty()) throw Error::usage("the expression is empty");
  check_brackets(tokens);
  if (tokens.back().kind == Kind::punctuation && !tokens.back().is_any_of({")", "]"})) {
    throw Error::usage("nothing follows `{}`", tokens.back().text);
  }
  return tokens;
}

bool treats_as_text(std::span<const FilterToken> following) {
  if (following.size() < 2) return false;
  return following[0].is_any_of({"[", "~", "!~"}) ||
         (following[0].is_any_of({"==", "!="}) && following[1].is_text());
}

std::string quote(std::string_view bytes, char mark) {
  std::string literal(1, mark);
  for (const char byte : bytes) {
    // Two question marks could start a trigraph.
    if (byte == mark || byte == '\\' || (byte == '?' && literal.ends_with('?'))) literal += '\\';
    const auto code = static_cast<u8>(byte);
    literal += std::isprint(code) != 0 ? std::string(1, byte) : formatted("\\{:03o}", code);
  }
  return literal + mark;
}

}  // namespace perflet::probe
