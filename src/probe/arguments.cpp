#include "probe/arguments.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "probe/member_names.h"
#include "probe/text_value.h"

namespace perflet::probe {
namespace {

using binary::Type;
using binary::Variable;

constexpr std::string_view duration_expression = "$duration";

bool is_text(const Type& type, const Argument& argument) {
  if (!argument.cast.empty()) return argument.cast == "string" || argument.cast == "ustring";
  const bool may_point_to_text = type.kind == Type::Kind::pointer ||
                                 type.kind == Type::Kind::array ||
                                 (type.kind == Type::Kind::integer && type.size == sizeof(u64));
  return holds_text(type) ||
         (may_point_to_text && std::ranges::contains(argument.text_names, argument.name));
}

Field::Kind kind_of(const Type& type) {
  if (type.kind == Type::Kind::real) return Field::Kind::real;
  if (type.kind != Type::Kind::integer) return Field::Kind::hexadecimal;
  return type.is_signed ? Field::Kind::signed_integer : Field::Kind::unsigned_integer;
}

void apply_cast(std::string_view cast, Field& field) {
  constexpr std::string_view letters = "sux";
  constexpr std::array kinds{Field::Kind::signed_integer, Field::Kind::unsigned_integer,
                             Field::Kind::hexadecimal};

  const size_t kind = letters.find(cast[0]);
  const u32 bits =
      cast.size() == 1 ? 8 * field.size : parse_integer<u32>(cast.substr(1)).value_or(0);
  if (kind == letters.npos || (bits != 8 && bits != 16 && bits != 32 && bits != 64)) {
    throw Error::usage("there is no type `:{}`", cast)
        .note("there are u8 to u64, s8 to s64, x8 to x64, u, s, x and string");
  }
  field.kind = kinds[kind];
  field.size = bits / 8;
}

Error not_a_number(const Type& type, const Argument& argument) {
  if (type.is_scalar()) return Error("{} has more than 64 bits", type.spelling());
  Error error("{} is not a number or text", type.spelling());
  if (type.kind == Type::Kind::array) {
    return std::move(error).note("choose an element, as in {}[0]", argument.expression);
  }

  const std::vector<std::string> names = member_names(type);
  return std::move(error).note(
      "{}", names.empty() ? "" : formatted("choose a member: {}", joined(names, ", ")));
}

// As C converts: by the sign of the value's own type, and then to the field's.
void read_number(Value value, const Argument& argument, Reading& reading) {
  Field& field = reading.field;
  field.kind = kind_of(value.type);
  field.size = std::min<u64>(value.type.size, sizeof(u64));
  if (!argument.cast.empty()) apply_cast(argument.cast, field);

  if (field.kind == Field::Kind::real &&
      (value.type.size < sizeof(float) || value.type.is_complex)) {
    throw Error("{} is neither a float nor a double", value.type.spelling())
        .note("{}:x gives its bits", argument.expression);
  }

  if (!value.type.is_scalar() || value.type.size > sizeof(u64)) {
    if (argument.cast.empty() || value.type.kind == Type::Kind::nothing) {
      if (value.type.kind == Type::Kind::nothing) value.location.read(0, 1);
      throw not_a_number(value.type, argument);
    }
    value.type = Type::integer(field.size, false);
  }

  const u64 own_bits = value.bit_count();
  const u64 field_bits = u64{8} * field.size;
  value.bit_size = std::min(own_bits, field_bits);
  reading.value = value.bits();
  if (value.type.is_signed && own_bits < field_bits) {
    reading.value = reading.value.sign_extended(own_bits).bits(0, field_bits);
  }
  if (field.kind == Field::Kind::signed_integer) {
    reading.value = reading.value.sign_extended(field_bits);
  }
}

bool is_readable(const Variable& variable) {
  return std::ranges::any_of(variable.location.pieces, [](const binary::Location::Piece& piece) {
    return piece.kind != binary::Location::Piece::Kind::missing;
  });
}

std::string available_in(const Frame& frame) {
  std::vector<std::string_view> names;
  for (const Variable& variable : frame.variables) {
    if (is_readable(variable)) names.push_back(variable.name);
  }
  if (names.size() == frame.variables.size()) return "";
  return names.empty() ? "no variable is available there"
                       : formatted("available there: {}", joined(names, ", "));
}

std::vector<Argument> expand(std::span<const Argument> arguments, const Frame& frame) {
  std::vector<std::string> names;
  for (const Argument& argument : arguments) names.push_back(argument.name);

  std::vector<Argument> all;
  for (const Argument& argument : arguments) {
    if (argument.expression != "$params" && argument.expression != "$vars") {
      all.push_back(argument);
      continue;
    }
    if (frame.variables.empty() && !frame.hint.empty()) {
      throw Error("there are no variables for `{}`", argument.expression).note("{}", frame.hint);
    }
    for (const Variable& variable : frame.variables) {
      if (!variable.is_parameter && argument.expression == "$params") continue;
      if (std::ranges::contains(names, variable.name)) continue;
      all.push_back({.name = names.emplace_back(variable.name),
                     .expression = variable.name,
                     .position = argument.position,
                     .is_optional = true,
                     .text_names = argument.text_names});
    }
  }
  return all;
}

}  // namespace

Variable untyped_result() {
  return {.type = Type::word(),
          .location = binary::Location::of_value(binary::Expression::reg(binary::x86_64::rax))};
}

Reading reading_of(const Value& value, const Argument& argument) {
  Reading reading{.field = {.name = argument.name},
                  .position = argument.position,
                  .is_optional = argument.is_optional};

  // A reference to a record is shown as the address that it is.
  Value plain = value.referent();
  if (is_text(plain.type, argument)) {
    Letters letters = letters_of(plain);
    reading.field.kind = Field::Kind::text;
    reading.value = std::move(letters.address);
    reading.length = std::move(letters.length);
  } else {
    const bool is_address = value.type.kind == Type::Kind::reference && !plain.type.is_scalar();
    read_number(is_address ? value : plain, argument, reading);
  }
  return reading;
}

std::vector<Reading> read_all(std::span<const Argument> arguments, const Frame& frame,
                              std::string_view place, const ReadArgument& read) {
  std::vector<Reading> readings;
  for (const Argument& argument : expand(arguments, frame)) {
    try {
      readings.push_back(argument.expression != duration_expression
                             ? read(argument)
                             : Reading{.field = {argument.name, Field::Kind::signed_integer},
                                       .source = Reading::Source::duration,
                                       .position = argument.position});
    } catch (const Error& error) {
      if (!argument.is_optional) {
        throw error.as_cause_of(formatted("cannot read `{}` at {}", argument.expression, place))
            .note("{}", available_in(frame));
      }
      readings.push_back(
          {.field = {argument.name}, .source = Reading::Source::absent, .reason = error.what()});
    }
  }
  return readings;
}

std::vector<Reading> read_all(std::span<const Argument> arguments, const Frame& frame,
                              std::string_view place) {
  return read_all(arguments, frame, place, [&](const Argument& argument) {
    return reading_of(value_of(argument.expression, frame), argument);
  });
}

TimedArguments::TimedArguments(const Spec& spec) {
  const bool is_call = spec.moment == Moment::whole_call;
  for (Argument argument : spec.arguments) {
    if (is_call && argument.is_duration()) argument.expression = duration_expression;
    const bool is_late = argument.is_result() || argument.is_duration();
    (spec.moment == Moment::on_return || (is_call && is_late) ? on_return : on_arrival)
        .push_back(argument);
  }

  size_t position = spec.arguments.size();
  const auto imply = [&](const std::string& name, std::string_view expression) {
    if (std::ranges::contains(spec.arguments, name, &Argument::name) ||
        std::ranges::contains(on_return, expression, &Argument::expression)) {
      return;
    }
    on_return.push_back({.name = name,
                         .expression = std::string(expression),
                         .position = position++,
                         .is_optional = true});
  };
  if (spec.moment != Moment::arrival) imply("retval", "$retval");
  if (is_call) imply("duration", duration_expression);
  if (!spec.marker.empty() && spec.arguments.empty()) {
    on_arrival.push_back({.expression = "$params"});
  }

  for (auto* arguments : {&on_arrival, &on_return}) {
    for (Argument& argument : *arguments) argument.text_names = spec.names_wanted_as_text;
  }
}

}  // namespace perflet::probe
