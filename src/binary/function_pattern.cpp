
#include <algorithm>
#include <functional>
#include <memory>

#include "base/format.h"
#include "base/text.h"
#include "binary/function_name.h"
#include "binary/name_distance.h"

namespace perflet::binary {
namespace {

using Closeness = FunctionPattern::Closeness;
using Clue = FunctionPattern::Clue;

// Distances are taken off these, and are too small to bring one down to the next.
constexpr Closeness unknown_signature = 1;
constexpr Closeness tail_match = 3 * unlike;
constexpr Closeness whole_match = 6 * unlike;

bool has_wildcards(const Component& component) {
  return !is_operator(component.name) && is_glob(component.name);
}

// The names alone, with the same separator in every language.
std::string join_names(std::span<const Component> components, auto spell) {
  std::string text;
  for (const Component& component : components) {
    if (!text.empty()) text += "::";
    text += spell(component);
  }
  return text;
}

std::string as_glob(const Component& component) {
  std::string glob;
  for (const char character : component.name) {
    if (!has_wildcards(component) && is_glob({&character, 1})) glob += '\\';
    glob += character;
  }
  return glob;
}

// The manglings of C++ and Rust have abbreviations for these, so a symbol need not spell them out.
bool is_abbreviated(std::string_view word) {
  constexpr std::string_view names =
      "allocator basic_iostream basic_istream basic_ostream basic_string iostream istream ostream "
      "std string bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";
  return std::ranges::contains(split(names, " "), word);
}

bool is_word(std::string_view piece) {
  return std::ranges::all_of(piece, is_identifier_character);
}

// Operators, a glob's sets and the likes of "{lambda()#1}" are whole pieces, and so are no words.
Clue longest_word(const Component& component) {
  Clue clue;
  for (const std::string_view piece : pieces_of(component.name)) {
    if (!is_word(piece) || is_abbreviated(piece) || piece.size() <= clue.word.size()) continue;
    clue = {.word = std::string(piece),
            .starts_a_name = piece.begin() == component.name.begin(),
            .ends_a_name = piece.end() == component.name.end()};
  }
  return clue;
}

Clue choose_clue(std::span<const Component> components) {
  constexpr size_t telling_length = 4;
  if (components.empty()) return {};

  Clue best = longest_word(components.back());
  if (best.word.size() >= telling_length) return best;
  for (const Component& scope : components) {
    Clue clue = longest_word(scope);
    if (clue.word.size() > best.word.size()) best = std::move(clue);
  }
  return best;
}

}  // namespace

FunctionPattern::FunctionPattern(std::string_view text)
    : wanted_(std::make_shared<const FunctionName>(FunctionName::parse(text))),
      components_(components_of(wanted_->qualified)),
      glob_(std::ranges::any_of(components_, has_wildcards) ? join_names(components_, as_glob)
                                                            : ""),
      clue_(choose_clue(components_)) {}

Closeness FunctionPattern::match(const FunctionName& name) const {
  const Closeness closeness = match_name(name.qualified);
  if (closeness == no_match || !wanted_->parameters) return closeness;
  if (!name.parameters) return unknown_signature;

  const Distance distance = parameter_distance(*wanted_->parameters, *name.parameters) +
                            (wanted_->is_const == name.is_const ? 0 : 1);
  return distance < unlike ? closeness - distance : no_match;
}

Closeness FunctionPattern::match_name(std::string_view qualified) const {
  if (components_.empty()) return no_match;
  const std::vector<Component> components = components_of(qualified);
  const std::span<const Component> actual = components;
  const bool allows_tails = !wanted_->qualified.starts_with("::");

  const bool is_whole = actual.size() == components_.size();
  if (is_whole || (allows_tails && actual.size() > components_.size())) {
    const Distance distance = name_distance(components_, actual.last(components_.size()));
    if (distance < unlike) return (is_whole ? whole_match : tail_match) - distance;
  }

  if (!is_glob()) return no_match;
  if (glob_matches_tail(actual)) return components_.size() == 1 ? whole_match : tail_match;
  for (size_t skipped = 1; allows_tails && skipped < actual.size(); ++skipped) {
    if (glob_matches_tail(actual.subspan(skipped))) return tail_match;
  }
  return no_match;
}

bool FunctionPattern::glob_matches_tail(std::span<const Component> tail) const {
  if (!glob_matches(glob_, join_names(tail, std::mem_fn(&Component::name)))) return false;

  // A `*` can span scopes, so template arguments are looked for in any component of their name.
  return std::ranges::all_of(components_, [&](const Component& typed) {
    if (typed.arguments.empty() && typed.variant.empty()) return true;
    return std::ranges::any_of(tail, [&](const Component& actual) {
      return glob_matches(as_glob(typed), std::string(actual.name)) &&
             detail_distance(typed, actual) < unlike;
    });
  });
}

std::string FunctionPattern::identifier() const {
  const std::string_view name = components_.empty() ? "" : components_.back().name;
  if (is_operator(name)) return "operator";

  std::vector<std::string_view> words;
  for (const std::string_view piece : pieces_of(name)) {
    if (is_word(piece)) words.push_back(piece);
  }
  std::string identifier = joined(words, "_");
  if (is_glob()) identifier = joined(split(identifier, "_"), "_");
  return identifier.empty() || std::isdigit(identifier.front()) != 0 ? "probe" : identifier;
}

}  // namespace perflet::binary
