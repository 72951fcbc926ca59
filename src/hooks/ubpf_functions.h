#pragma once

#include "hooks/shared_state.h"
#include "ubpf/machine.h"

// The functions of <perflet_ubpf.h>.
namespace perflet::hooks {

// Throws if there is none of that name.
s32 ubpf_function_number(std::string_view name);

// What a hook holds in place of a map's address. It points to nothing that the hook can read.
inline u64 handle_of(const MapAccess& map) {
  return ubpf::address_of(&map);
}

// `hook` describes the caller, for warnings.
ubpf::HostFunctions ubpf_functions(const SharedState& state, const std::string& hook);

}  // namespace perflet::hooks
