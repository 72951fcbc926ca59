#pragma once

#include <memory>

#include "probe/candidate.h"
#include "probe/executable_search.h"

namespace perflet::probe {

// The program or library that `spec` names.
std::unique_ptr<Subject> open_program(const Spec& spec, const ExecutableSearch& search);

}  // namespace perflet::probe
