#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "binary/type.h"

namespace perflet::probe {

// What an argument's expression can name at one place.
struct Frame {
  std::vector<binary::Variable> variables;
  std::optional<binary::Variable> result;
  const binary::Declarations* declarations = nullptr;

  // Whether `$arg1` and the like mean anything.
  bool is_at_entry = false;

  // Says why there are no variables, if there could have been.
  std::string hint;
};

// An object of the traced code.
struct Value {
  enum class Root { parameter, fixed_parameter, local, other };

  // Throws if `expression` is malformed or names what does not exist. What is merely optimised
  // out gives a value with no location.
  static Value of(std::string_view expression, const Frame& frame);

  // Of a record, or of the one that this points or refers to.
  std::optional<Value> member(std::string_view name) const;

  Value pointee() const;

  // This, unless it is a reference.
  Value referent() const;

  // Zero-extended. Throws if it has no location.
  binary::Expression bits() const;
  binary::Expression address() const;

  u64 bit_count() const { return bit_size != 0 ? bit_size : type.size * 8; }

  binary::Type type;
  binary::Location location;
  u64 bit_offset = 0;
  u64 bit_size = 0;  // 0 unless it is a bitfield.

  // What it was reached from.
  Root root = Root::other;
};

}  // namespace perflet::probe
