#pragma once

#include <string_view>
#include <vector>

#include "hooks/hook.h"
#include "hooks/shared_state.h"

namespace perflet::hooks {

// The hooks in the sections "UBPF;NAME" of a BPF object as it was compiled, in their order there.
// They refer to `state`, and not to `object`. Throws if one cannot be run, or has an unknown NAME.
std::vector<Hook> ubpf_hooks(std::string_view object, const SharedState& state);

}  // namespace perflet::hooks
