#include "binary/symbol_parts.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perflet::binary {
namespace {

constexpr size_t nowhere = std::string_view::npos;

// Go's type names can hold an `@` too, but only within brackets.
size_t start_of_version(std::string_view symbol) {
  const size_t at = symbol.find('@');
  return at == nowhere || symbol.contains('[') ? symbol.size() : at;
}

// Rust's legacy names are C++ names whose last scope is a hash. They may have dots before it.
size_t end_of_rust_hash(std::string_view name) {
  constexpr std::string_view opening = "17h";
  constexpr size_t digits = 16;

  for (size_t at = name.find(opening); at != nowhere; at = name.find(opening, at + 1)) {
    const std::string_view rest = name.substr(at + opening.size());
    if (rest.find_first_not_of("0123456789abcdef") != digits) continue;
    if (cut(rest.substr(digits), ".").first == "E") return at + opening.size() + digits + 1;
  }
  return nowhere;
}

bool is_number(std::string_view word) {
  return word.find_first_not_of("0123456789") == nowhere;
}

// Tells C's `parse.part.0` from Go's `main.part` and `main.init.0`.
bool has_only_known_suffixes(std::string_view name) {
  static constexpr std::array<std::string_view, 8> numbered{
      "__uniq", "_omp_fn", "constprop", "isra", "llvm", "lto_priv", "part", "specialized"};

  if (name.starts_with('.') || name.contains('/')) return false;
  const std::vector<std::string_view> words = split(name, ".");
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_number(words[i]) || words[i] == "cold" || words[i] == "localalias") continue;
    const bool has_number = i + 1 < words.size() && is_number(words[i + 1]);
    if (!has_number || !std::ranges::binary_search(numbered, words[i])) return false;
  }
  return true;
}

// The mangling, and the length of the stem.
std::pair<Mangling, size_t> classify(std::string_view name) {
  const size_t dot = name.find('.');
  if (name.starts_with("_Z")) {
    const size_t hash = name.starts_with("_ZN") ? end_of_rust_hash(name) : nowhere;
    return hash != nowhere ? std::pair(Mangling::rust_legacy, hash) : std::pair(Mangling::cpp, dot);
  }
  if (name.starts_with("_R")) return {Mangling::rust_v0, dot};
  return {Mangling::none, dot != nowhere && has_only_known_suffixes(name) ? dot : nowhere};
}

}  // namespace

SymbolParts SymbolParts::of(std::string_view symbol) {
  const std::string_view name = symbol.substr(0, start_of_version(symbol));
  const auto [mangling, length] = classify(name);
  const std::string_view stem = name.substr(0, length);
  return {mangling, stem, name.substr(stem.size()), symbol.substr(name.size())};
}

}  // namespace perflet::binary
