#pragma once

#include <span>
#include <string>
#include <vector>

#include "binary/die.h"

namespace perflet::binary {

// What one walk over a compilation unit finds.
class Unit {
 public:
  // A function's code: out of line, or one inlined copy.
  struct Copy {
    Die die;

    // The indices of the copy that it is inlined in, and of the one out of line that holds all.
    // Both are its own if it is out of line.
    size_t parent;
    size_t outermost;

    // The index after those of all that are inside it.
    size_t end = 0;
  };

  explicit Unit(const Die& root);

  const Die& root() const { return root_; }

  bool is_from_gcc() const { return root_.text(DW_AT_producer).starts_with("GNU"); }

  // False for C, where all names are in one scope.
  bool has_scopes() const { return has_scopes_; }

  // Each comes after those that hold it.
  std::span<const Copy> copies() const { return copies_; }

  // Those outside functions.
  std::span<const Die> variables() const { return variables_; }
  std::span<const Die> types() const { return types_; }

  // The namespaces and classes around an entry of this unit, as "a::b::".
  std::string scope_of(const Die& die) const;

 private:
  static constexpr size_t none = -1;

  struct Scope {
    Die die;
    const void* last;  // The position of the last entry inside it.
    size_t parent;
  };

  struct Place {
    size_t scope = none;
    size_t copy = none;
    int depth = 0;
  };

  void visit_children(const Die& die, Place place);
  void visit(const Die& die, Place place);
  void visit_scope(const Die& die, Place place);
  void visit_function(const Die& die, Place place);

  Die root_;
  bool has_scopes_;
  const void* latest_ = nullptr;
  std::vector<Scope> scopes_;
  std::vector<Copy> copies_;
  std::vector<Die> variables_;
  std::vector<Die> types_;
};

}  // namespace perflet::binary
