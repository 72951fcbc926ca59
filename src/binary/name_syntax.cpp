#include "binary/name_syntax.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perflet::binary {
namespace {

using Pieces = std::span<const std::string_view>;

constexpr std::string_view operator_word = "operator";

// Brackets that nest deeper are plain characters. That bounds all recursion over pieces.
constexpr int deepest_bracket = 256;

size_t word_length(std::string_view text) {
  size_t length = 0;
  while (length < text.size() && is_identifier_character(text[length])) ++length;
  return length;
}

// For "operator new[]" and conversions, whose names go on until the parameters. The parentheses in
// "operator void (*)(int)" are not yet those.
size_t worded_operator_length(std::string_view text) {
  for (size_t at = text.find('('); at != std::string_view::npos; at = text.find('(', at + 1)) {
    const std::string_view name = text.substr(0, at);
    if (!name.ends_with(' ') && !name.ends_with('<') && !name.ends_with("*)")) return at;
  }
  return text.size();
}

// 0 if `text` does not start with the name of an operator.
size_t operator_length(std::string_view text) {
  static constexpr std::array<std::string_view, 26> long_symbols{
      "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=",
      "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "\"\""};
  constexpr std::string_view short_symbols = "+-*/%^&|~!=<>,";

  if (!text.starts_with(operator_word)) return 0;
  const size_t start = text.find_first_not_of(' ', operator_word.size());
  if (start == std::string_view::npos) return 0;

  for (const std::string_view symbol : long_symbols) {
    if (!text.substr(start).starts_with(symbol)) continue;
    return symbol == "\"\"" ? worded_operator_length(text) : start + symbol.size();
  }
  if (short_symbols.contains(text[start])) return start + 1;
  return start > operator_word.size() ? worded_operator_length(text) : 0;
}

// Any kind but angle brackets. One that is never closed stands alone.
size_t bracket_length(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= deepest_bracket; ++at) {
    if (text[at] == '(' || text[at] == '[' || text[at] == '{') ++depth;
    if (text[at] == ')' || text[at] == ']' || text[at] == '}') --depth;
    if (depth <= 0) return at + 1;
  }
  return 1;
}

size_t length_unless_angled(std::string_view text) {
  if (const size_t length = text.starts_with('o') ? operator_length(text) : 0) return length;
  if (const size_t length = word_length(text)) return length;
  if (text.starts_with("::") || text.starts_with("->")) return 2;
  return bracket_length(text);
}

size_t piece_length(std::string_view text) {
  if (!text.starts_with('<')) return length_unless_angled(text);

  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= deepest_bracket;
       at += length_unless_angled(text.substr(at))) {
    // After a parenthesis it is a comparison.
    if (text[at] == '<' && !text.substr(0, at).ends_with(')')) ++depth;
    if (text[at] == '>' && --depth == 0) return at + 1;
  }
  return 1;
}

std::string_view inside(std::string_view group) {
  return trim(group.substr(1, group.size() - 2));
}

// Calls `visit` with each run of pieces between separators.
void for_each_run(Pieces pieces, auto is_separator, auto visit) {
  while (!pieces.empty()) {
    const size_t length = std::ranges::find_if(pieces, is_separator) - pieces.begin();
    if (length > 0) visit(pieces.first(length));
    pieces = pieces.subspan(std::min(length + 1, pieces.size()));
  }
}

// What comes before and after the first piece that is `word`.
std::pair<std::string_view, std::string_view> cut_at_word(std::string_view text,
                                                          std::string_view word) {
  const std::vector<std::string_view> pieces = pieces_of(text);
  const auto found = std::ranges::find(pieces, word);
  if (found == pieces.end()) return {text, {}};
  return {trim({text.begin(), found->begin()}), trim({found->end(), text.end()})};
}

void append_components(std::vector<Component>& components, std::string_view qualified);

void append_variant(std::vector<Component>& components, std::string_view type,
                    std::string_view variant) {
  append_components(components, type);
  if (!components.empty()) components.back().variant = variant;
}

// Rust's "Type", "Type as Trait", "impl Type" or "impl Trait for Type".
void append_implementation(std::vector<Component>& components, std::string_view text) {
  constexpr std::string_view keyword = "impl ";
  if (text.starts_with(keyword)) text.remove_prefix(keyword.size());

  auto [type, trait] = cut_at_word(text, "as");
  if (const auto [left, right] = cut_at_word(text, "for"); !right.empty()) {
    type = right;
    trait = left;
  }
  append_variant(components, type, trait);
}

// The dot tells Go's type arguments from a glob's set of characters.
bool is_arguments(std::string_view piece) {
  return is_group(piece, '<') || (is_group(piece, '[') && piece.contains('.'));
}

Component plain_component(Pieces pieces) {
  const auto is_parameters = [](std::string_view piece) { return is_group(piece, '('); };
  const auto parameters = std::ranges::find_if(pieces, is_parameters);
  const auto arguments = std::find_if(pieces.begin(), parameters, is_arguments);
  return {.name = trim(text_of_pieces({pieces.begin(), arguments})),
          .arguments = arguments != parameters ? *arguments : "",
          .variant = parameters != pieces.end() ? *parameters : ""};
}

void append_component(std::vector<Component>& components, Pieces pieces) {
  const std::string_view first = pieces.front();
  if (first == anonymous_namespace || first == "__cxx11" || first == "__1") return;

  if (is_group(first, '(') && first.starts_with("(*")) {
    append_variant(components, inside(first).substr(1), "*");
  } else if (!is_group(first, '<')) {
    components.push_back(plain_component(pieces));
  } else if (components.empty() || first.starts_with("<impl ")) {
    append_implementation(components, inside(first));
  } else {
    components.back().arguments = first;  // Rust's "parse::<u8>".
  }
}

void append_components(std::vector<Component>& components, std::string_view qualified) {
  for_each_run(
      pieces_of(qualified),
      [](std::string_view piece) { return piece == "::" || piece == "." || piece == "/"; },
      [&](Pieces run) { append_component(components, run); });
}

}  // namespace

bool is_identifier_character(char character) {
  const int small = character | ('a' - 'A');
  return (small >= 'a' && small <= 'z') || (character >= '0' && character <= '9') ||
         character == '_';
}

bool is_operator(std::string_view name) {
  return operator_length(name) > 0;
}

std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, piece_length(text)));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::string_view text_of_pieces(Pieces pieces) {
  if (pieces.empty()) return {};
  return {pieces.front().begin(), pieces.back().end()};
}

bool is_group(std::string_view piece, char opening) {
  return piece.size() > 1 && piece.front() == opening;
}

std::vector<std::string_view> items_of(std::string_view group) {
  std::vector<std::string_view> items;
  if (group.starts_with('(') && inside(group) == "void") return items;
  for_each_run(
      pieces_of(inside(group)), [](std::string_view piece) { return piece == ","; },
      [&](Pieces run) { items.push_back(trim(text_of_pieces(run))); });
  return items;
}

std::vector<Component> components_of(std::string_view qualified) {
  std::vector<Component> components;
  append_components(components, qualified);
  return components;
}

}  // namespace perflet::binary
