#pragma once

#include <span>
#include <string>
#include <vector>

#include "binary/type.h"

namespace perflet::probe {

// All that can follow a `.`, each once, with those of bases and anonymous members. None unless the
// type is a record that some unit defines.
std::vector<std::string> member_names(const binary::Type& type);

// For messages: the first few of `names`; and `name` in quotes, with the one that may be meant.
std::string listed(std::span<const std::string> names);
std::string with_suggestion(std::string_view name, std::span<const std::string> names);

}  // namespace perflet::probe
