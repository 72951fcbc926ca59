#pragma once

#include "probe/functions.h"

namespace perflet::listing {

// A probe on a glob takes each piece of code under one name, which would leave libc with
// `__libc_malloc` but no `malloc`. This also gives the other global names that match.
std::vector<probe::Function> find_with_aliases(const binary::Executable& file,
                                               const std::string& pattern);

}  // namespace perflet::listing
