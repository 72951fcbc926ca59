#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/value.h"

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

// Throws if `expression` is malformed or names what does not exist. What is merely optimised out
// gives a value with no location.
Value value_of(std::string_view expression, const Frame& frame);

}  // namespace perflet::probe
