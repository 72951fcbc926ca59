#pragma once

#include <string>

#include "stacks/resolver.h"

namespace perflet::stacks {

// Suggests `record --runtime-frames`, if much of what was sampled is a runtime that it serves and
// no generated code has a name. Otherwise empty.
std::string runtime_hint(const Resolver& resolver);

}  // namespace perflet::stacks
