#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/bytes.h"
#include "binary/die.h"
#include "binary/location.h"

namespace perflet::binary {

// What a DWARF expression can refer to. The functions throw if they have no answer.
struct LocationContext {
  CodePoint point;

  // Whether that is the first instruction of a function, whose registers are then still as passed.
  bool is_entry = false;

  std::function<Expression()> frame_address;
  std::function<Expression()> frame_base;

  // What a register holds where it is the base of an address. Absent for just its content.
  std::function<Expression(int)> base_register;

  // Already on the stack.
  std::optional<Expression> start;

  // The attribute that the expression is from.
  Dwarf_Attribute* attribute = nullptr;

  // The operations so far, of this expression and of those that it is part of. Null at the start.
  size_t* step_count = nullptr;
};

// Never throws: what cannot be computed is a missing piece, with the reason.
Location evaluate(std::span<const Dwarf_Op> steps, const LocationContext& context);

// Evaluates the expression that an attribute, perhaps a list, has for the context's point. `views`
// holds the view at which each of the list's ranges starts and ends, if there are views.
Location evaluate(Dwarf_Attribute attribute, LocationContext context, Bytes views = {});

// A variable's location, or its constant value.
Location location_of(const Die& variable, const LocationContext& context);

// Of an attribute that holds a constant or its bytes.
std::optional<s64> constant_in(Dwarf_Attribute attribute);

}  // namespace perflet::binary
