#include "binary/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "base/utf8.h"
#include "binary/rust_symbol.h"
#include "binary/symbol_parts.h"

// What is behind abi::__cxa_demangle, in libsupc++. It hands over its text a piece at a time.
extern "C" int __gcclibcxx_demangle_callback(  // NOLINT: the library's name
    const char* symbol, void (*add)(const char* piece, size_t size, void* context), void* context);

namespace perflet::binary {
namespace {

// A symbol refers to its own parts, so 300 bytes can stand for terabytes.
constexpr size_t longest_name = size_t{1} << 20;

// Takes over the result of a demangler, which is from malloc, or null.
std::optional<std::string> adopt(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

// The demangler keeps all of its state on the stack, so an exception may pass through it.
std::optional<std::string> demangle_cpp(std::string_view name) try {
  const auto add = [](const char* piece, size_t size, void* text) {
    if (static_cast<std::string*>(text)->append(piece, size).size() > longest_name) {
      throw Error("the name is too long");
    }
  };
  std::string text;
  if (__gcclibcxx_demangle_callback(std::string(name).c_str(), add, &text) != 0) {
    return std::nullopt;
  }
  return text;
} catch (const Error&) {
  return std::nullopt;
}

// The character that Rust writes as `$code$`.
std::optional<u32> rust_escape(std::string_view code) {
  static constexpr std::array<std::pair<std::string_view, u32>, 8> named{{{"LT", '<'},
                                                                          {"GT", '>'},
                                                                          {"LP", '('},
                                                                          {"RP", ')'},
                                                                          {"RF", '&'},
                                                                          {"BP", '*'},
                                                                          {"SP", '@'},
                                                                          {"C", ','}}};

  for (const auto& [name, character] : named) {
    if (name == code) return character;
  }
  return code.starts_with('u') ? parse_integer<u32>(code.substr(1), 16) : std::nullopt;
}

bool append_rust_scope(std::string& text, std::string_view scope) {
  if (scope.starts_with("_$")) scope.remove_prefix(1);
  while (!scope.empty()) {
    if (scope.starts_with('$')) {
      const auto [code, rest] = cut(scope.substr(1), "$");
      const std::optional<u32> character = rust_escape(code);
      if (!character) return false;
      append_utf8(text, *character);
      scope = rest;
    } else if (scope.starts_with("..")) {
      text += "::";
      scope.remove_prefix(2);
    } else {
      text += scope.front();
      scope.remove_prefix(1);
    }
  }
  return true;
}

// "_ZN", each scope after its length, and then the hash.
std::optional<std::string> demangle_rust_legacy(std::string_view stem) {
  stem.remove_prefix(std::string_view("_ZN").size());
  stem.remove_suffix(std::string_view("17h0123456789abcdefE").size());

  std::string text;
  while (!stem.empty()) {
    size_t length = 0;
    const char* scope = std::from_chars(stem.begin(), stem.end(), length).ptr;
    stem = {scope, stem.end()};
    if (length == 0 || length > stem.size()) return std::nullopt;
    if (!text.empty()) text += "::";
    if (!append_rust_scope(text, stem.substr(0, length))) return std::nullopt;
    stem.remove_prefix(length);
  }
  return text;
}

std::optional<std::string> demangle_stem(const SymbolParts& parts) {
  switch (parts.mangling) {
    case Mangling::cpp:
      return demangle_cpp(parts.stem);
    case Mangling::rust_legacy:
      return demangle_rust_legacy(parts.stem);
    case Mangling::rust_v0:
      if (!rust_symbol_expands_within(parts.stem, longest_name)) break;
      return adopt(llvm::rustDemangle(parts.stem));
    case Mangling::none:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  const SymbolParts parts = SymbolParts::of(symbol);
  std::optional<std::string> text = demangle_stem(parts);
  if (!text) return std::string(symbol);

  // ThinLTO's suffix is one more hash, and marks no clone.
  const std::string_view clone = cut(parts.suffixes, ".llvm.").first;
  if (!clone.empty()) *text += formatted(" [clone {}]", clone);
  return std::move(text->append(parts.version));
}

std::string demangle_as_perf(std::string_view symbol) {
  const SymbolParts parts = SymbolParts::of(symbol);
  if (parts.mangling == Mangling::cpp) {
    auto text = demangle_cpp(symbol.substr(0, symbol.size() - parts.version.size()));
    if (text) return std::move(text->append(parts.version));
  }
  return demangle(symbol);
}

}  // namespace perflet::binary
