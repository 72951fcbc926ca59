#pragma once

#include <span>
#include <string_view>
#include <vector>

// Takes apart the readable names and types of C++, Rust and Go. Any text is accepted, and the
// results are views into it.
namespace perflet::binary {

inline constexpr std::string_view anonymous_namespace = "(anonymous namespace)";

bool is_identifier_character(char character);

// Whether `name` starts as "operator<" and "operator bool" do.
bool is_operator(std::string_view name);

// Each piece is a word, "::", the name of an operator, brackets with all that is in them, or else
// one character.
std::vector<std::string_view> pieces_of(std::string_view text);

// The text that consecutive pieces make up.
std::string_view text_of_pieces(std::span<const std::string_view> pieces);

// Whether the piece is in brackets, of the kind that `opening` starts.
bool is_group(std::string_view piece, char opening);

// The comma-separated items in a pair of brackets. "(void)" has none.
std::vector<std::string_view> items_of(std::string_view group);

// One of the scopes in a qualified name, or its end.
struct Component {
  std::string_view name;

  // Of a template, with their brackets.
  std::string_view arguments;

  // What else tells it from others of the name: the parameters of an enclosing function, the trait
  // that a Rust type implements, or the "*" of a Go receiver.
  std::string_view variant;
};

// Leaves out the anonymous and inline namespaces, which nobody writes.
std::vector<Component> components_of(std::string_view qualified);

}  // namespace perflet::binary
