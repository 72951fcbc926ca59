#pragma once

#include "binary/debug_info.h"
#include "binary/type.h"

namespace perflet::binary {

// The type that `die` is.
Type to_type(const Die& die, const DebugInfo& info);

// The type that a variable, member or function has.
Type type_of(const Die& die, const DebugInfo& info);

}  // namespace perflet::binary
