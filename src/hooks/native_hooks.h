#pragma once

#include <vector>

#include "hooks/hook.h"
#include "hooks/shared_state.h"
#include "scriptlet/native_code.h"

namespace perflet::hooks {

// The hooks in the sections "perfhook:NAME". Their library is loaded when the first is run. They
// refer to `state`. Throws if a NAME is unknown.
std::vector<Hook> native_hooks(scriptlet::NativeCode code, const SharedState& state);

// The `ctx` of a native hook.
struct NativeContext {
  // Null, after a warning, if `address` is no map's. `failure` is then the result to give.
  const MapAccess* map_at(const void* address, int& failure) const;

  const SharedState* state = nullptr;
  std::map<const void*, const MapAccess*> maps;
  std::string_view running_hook;
};

}  // namespace perflet::hooks
