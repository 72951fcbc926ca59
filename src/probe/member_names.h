#pragma once

#include <string>
#include <vector>

#include "binary/type.h"

namespace perflet::probe {

// All that can follow a `.`, each once, with those of bases and anonymous members. None unless the
// type is a record that some unit defines.
std::vector<std::string> member_names(const binary::Type& type);

}  // namespace perflet::probe
