#include "listing/parameters.h"

#include "base/error.h"
#include "base/text.h"
#include "probe/arguments.h"
#include "probe/member_names.h"
#include "probe/text_value.h"

namespace perflet::listing {
namespace {

using binary::Type;
using binary::Variable;
using probe::Value;

class NoDeclarations final : public binary::Declarations {
  std::optional<Variable> find_global(const std::string& /*name*/) const override { return {}; }
  std::optional<Type> find_type(const std::string& /*name*/) const override { return {}; }
  std::optional<s64> find_enumerator(const std::string& /*name*/) const override { return {}; }
};

// Others are read by their members or elements.
bool is_read_whole(const Type& type) {
  return type.is_scalar() || probe::holds_text(type);
}

Row row_for(const std::string& expression, const Value& value, const Obstacle& obstacle) {
  Row row{expression, value.type.spelling()};
  if (is_read_whole(value.type)) row.remark = obstacle({.expression = expression});
  if (value.bit_size != 0) row.type += formatted(" : {}", value.bit_size);
  return row;
}

// A string is read as text, and what it is made of would only be in the way.
void add_member_rows(const std::string& name, const Value& parameter, const Obstacle& obstacle,
                     std::vector<Row>& rows) {
  const Type type = parameter.referent().type;
  if (probe::holds_text(type)) return;

  const bool is_pointer = type.kind == Type::Kind::pointer;
  const std::string prefix = name + (is_pointer ? "->" : ".");
  for (const std::string& member : probe::member_names(is_pointer ? type.target() : type)) {
    if (const auto value = parameter.member(member)) {
      rows.push_back(row_for(prefix + member, *value, obstacle));
    }
  }
}

}  // namespace

std::vector<Row> parameter_rows(std::span<const Variable> variables, bool with_members,
                                const Obstacle& obstacle) {
  std::vector<Row> rows;
  for (const Variable& variable : variables) {
    if (!variable.is_parameter || variable.name.empty()) continue;
    const Value value{variable.type, variable.location};
    rows.push_back(row_for(variable.name, value, obstacle));
    if (with_members) add_member_rows(variable.name, value, obstacle, rows);
  }
  return rows;
}

void add_result_row(const Variable& result, std::vector<Row>& rows) {
  std::string type = result.type.spelling();
  if (result.type.kind == Type::Kind::nothing || type.empty()) return;
  rows.push_back({"$retval", std::move(type)});
}

std::string failure_of(const std::function<void()>& read) {
  try {
    read();
    return "";
  } catch (const Error& error) {
    // The first line of a failed reading only names the argument and the place.
    const std::vector<std::string_view> message = lines(error.what());
    const bool has_cause = message.size() > 1 && message[0].starts_with("cannot read");
    return formatted("unreadable: {}", trim(message[has_cause ? 1 : 0]));
  }
}

std::string obstacle_among(const std::vector<Variable>& variables,
                           const probe::Argument& argument) {
  return failure_of([&] {
    probe::read_all({&argument, 1}, {.variables = variables, .declarations = &no_declarations()},
                    "its entry");
  });
}

const binary::Declarations& no_declarations() {
  static const NoDeclarations none;
  return none;
}

}  // namespace perflet::listing
