#pragma once

#include <string>

#include "ubpf/memory.h"

namespace perflet::hooks {

// What printf would print, for a format and values that cannot be trusted. Strings are read from
// `memory`. Throws on %n, on floating point, and if there are too few values.
std::string format_checked(std::string_view format, std::span<const u64> values,
                           const ubpf::Memory& memory);

}  // namespace perflet::hooks
