#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binary/name_syntax.h"

namespace perflet::binary {

// What people call a function.
struct FunctionName {
  // Leaves out the symbol's version, a clone's suffix such as ".isra.0", ABI tags, and the result
  // type that a C++ template has.
  static FunctionName of_symbol(std::string_view symbol);

  // The reverse of text(). Leaves out ABI tags, and the qualifiers other than `const`.
  static FunctionName parse(std::string_view text);

  // "net::Server::handle(Request const&) const"
  std::string text() const;

  bool operator==(const FunctionName&) const = default;

  // "net::Server::handle", "max<int>", "main.(*Server).handle"
  std::string qualified;

  // The types, where the language has overloads.
  std::optional<std::vector<std::string>> parameters;
  bool is_const = false;
};

// Whether the symbol names code that calls do not start in, or that only leads to the function of
// the same name: a ".cold" or ".part" piece, a thunk, a "__pfx_" padding.
bool is_fragment(std::string_view symbol);

// What a user has typed to choose functions: a name or a glob, perhaps with a signature.
class FunctionPattern {
 public:
  // A greater one is a closer match. Callers keep the functions that have the greatest.
  using Closeness = int;
  static constexpr Closeness no_match = 0;

  // A word that is in the symbol of every function that matches, and in the name that debug
  // information gives to it or to one of its scopes. It spares demangling and walking the rest.
  struct Clue {
    std::string word;  // Empty if there is none.
    bool starts_a_name = false;
    bool ends_a_name = false;  // Though template arguments may follow.
  };

  explicit FunctionPattern(std::string_view text);

  Closeness match(const FunctionName& name) const;

  const Clue& clue() const { return clue_; }
  bool is_glob() const { return !glob_.empty(); }

  // The name without scopes, arguments or signature, made into a C identifier.
  std::string identifier() const;

 private:
  Closeness match_name(std::string_view qualified) const;
  bool glob_matches_tail(std::span<const Component> tail) const;

  // Shared, so that the views in `components_` outlive a copy or a move.
  std::shared_ptr<const FunctionName> wanted_;
  std::vector<Component> components_;
  std::string glob_;  // For fnmatch. Empty if there are no wildcards.
  Clue clue_;
};

}  // namespace perflet::binary
