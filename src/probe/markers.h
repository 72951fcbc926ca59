#pragma once

#include <vector>

#include "binary/type.h"
#include "probe/candidate.h"

namespace perflet::probe {

// The USDT markers that `spec` names. Never none. They refer to all three arguments.
std::vector<Candidate> marker_candidates(const Spec& spec, const binary::Executable& file,
                                         const binary::Declarations& symbols);

}  // namespace perflet::probe
