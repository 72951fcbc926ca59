#pragma once

#include <functional>
#include <span>

#include "binary/type.h"
#include "listing/item.h"
#include "probe/spec.h"

// The rows of a function or a marker. Each is tried as a probe would read it.
namespace perflet::listing {

// Says why an argument cannot be read, or nothing if it can.
using Obstacle = std::function<std::string(const probe::Argument&)>;

// A row for each parameter among `variables`, and if `with_members`, for each member of the record
// that it is or points to.
std::vector<Row> parameter_rows(std::span<const binary::Variable> variables, bool with_members,
                                const Obstacle& obstacle);

// Adds none for `void`, or for the nameless type that assemblers give.
void add_result_row(const binary::Variable& result, std::vector<Row>& rows);

// Why `read` fails, in one line, or nothing if it does not.
std::string failure_of(const std::function<void()>& read);

// The obstacle to reading `argument` from variables that are already located.
std::string obstacle_among(const std::vector<binary::Variable>& variables,
                           const probe::Argument& argument);

// Parameters need none.
const binary::Declarations& no_declarations();

}  // namespace perflet::listing
