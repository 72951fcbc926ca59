#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probe/field.h"

// The expression of `--filter`, when it follows a probe.
namespace perflet::probe {

// The value of one of the program's enumerators, such as "State::Closed", or nothing.
using FindEnumerator = std::function<std::optional<s64>(const std::string& name)>;

// All names in `filter`, and those that it compares with text or indexes.
std::vector<std::string> names_used(std::string_view filter);
std::vector<std::string> names_used_as_text(std::string_view filter);

// The C source of a scriptlet whose one program, in the section "filter=filter", keeps the hits
// for which `filter` holds.
std::string filter_source(std::string_view filter, std::span<const Field> fields,
                          const FindEnumerator& find_enumerator);

}  // namespace perflet::probe
