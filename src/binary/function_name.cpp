#include "binary/function_name.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/symbol_parts.h"

namespace perflet::binary {
namespace {

using Pieces = std::span<const std::string_view>;

std::string without_abi_tags(std::string_view text) {
  std::string untagged;
  while (!text.empty()) {
    const auto [before, tag] = cut(text, "[abi:");
    untagged += before;
    text = cut(tag, "]").second;
  }
  return untagged;
}

// The pieces without the qualifiers that may follow a function's parameters.
Pieces without_qualifiers(Pieces pieces) {
  static constexpr std::array<std::string_view, 5> qualifiers{" ", "&", "const", "noexcept",
                                                              "volatile"};
  while (!pieces.empty() && std::ranges::binary_search(qualifiers, pieces.back())) {
    pieces = pieces.first(pieces.size() - 1);
  }
  return pieces;
}

// A result that points to a function or an array is written around the rest:
// "void (*pick<int>(int))(char)".
std::optional<std::string_view> find_nested_declaration(Pieces pieces) {
  for (size_t i = 1; i < pieces.size(); ++i) {
    if (pieces[i - 1] != " " || !is_group(pieces[i], '(') || pieces[i] == anonymous_namespace) {
      continue;
    }
    if (i < 2 || pieces[i - 2] != "decltype") return pieces[i].substr(1, pieces[i].size() - 2);
  }
  return std::nullopt;
}

// The name starts after the last gap, other than those in "f() const::Local" and "operator< <int>".
std::string_view without_result(std::string_view declaration) {
  const std::vector<std::string_view> all = pieces_of(declaration);
  if (const auto nested = find_nested_declaration(all)) return without_result(*nested);

  for (Pieces pieces = without_qualifiers(all); !pieces.empty();) {
    const std::string_view last = pieces.back();
    const Pieces before = pieces.first(pieces.size() - 1);
    const bool is_gap = last == " " || last == "*" || last == "&";
    if (is_gap && (before.empty() || !is_operator(before.back()))) {
      return {last.end(), declaration.end()};
    }
    pieces = last == "::" ? without_qualifiers(before) : before;
  }
  return declaration;
}

bool is_outlined(std::string_view suffixes) {
  // Besides the cold paths, there are OpenMP's loops and the states of coroutines.
  static constexpr std::array<std::string_view, 8> kinds{"_omp_fn", "actor", "cleanup",  "cold",
                                                         "destroy", "part",  "resolver", "resume"};
  return std::ranges::any_of(split(suffixes, "."), [](std::string_view word) {
    return std::ranges::binary_search(kinds, word) || word.starts_with("__await_suspend_wrapper");
  });
}

}  // namespace

FunctionName FunctionName::of_symbol(std::string_view symbol) {
  const SymbolParts parts = SymbolParts::of(symbol);
  if (parts.mangling != Mangling::cpp) return {.qualified = demangle(parts.stem)};
  return parse(without_result(demangle(parts.stem)));
}

FunctionName FunctionName::parse(std::string_view text) {
  const std::string untagged = without_abi_tags(trim(text));
  const std::vector<std::string_view> all = pieces_of(untagged);
  const Pieces pieces = without_qualifiers(all);
  if (pieces.size() < 2 || !is_group(pieces.back(), '(')) return {.qualified = untagged};

  const std::vector<std::string_view> parameters = items_of(pieces.back());
  return {.qualified = std::string(trim(text_of_pieces(pieces.first(pieces.size() - 1)))),
          .parameters = std::vector<std::string>(parameters.begin(), parameters.end()),
          .is_const = std::ranges::contains(Pieces(all).subspan(pieces.size()), "const")};
}

std::string FunctionName::text() const {
  if (!parameters) return qualified;
  return formatted("{}({}){}", qualified, joined(*parameters, ", "), is_const ? " const" : "");
}

bool is_fragment(std::string_view symbol) {
  // Three kinds of thunk, and the kernel's two kinds of padding.
  static constexpr std::array prefixes{"_ZTh", "_ZTv", "_ZTc", "__pfx_", "__cfi_"};

  const SymbolParts parts = SymbolParts::of(symbol);
  return std::ranges::any_of(prefixes, [&](auto prefix) { return symbol.starts_with(prefix); }) ||
         is_outlined(parts.suffixes);
}

}  // namespace perflet::binary
