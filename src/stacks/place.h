#pragma once

#include "stacks/module.h"

namespace perflet::stacks {

// One offset in one module, whichever processes have it and at whichever addresses. All that is
// worked out about code is worked out once for each place.
struct Place {
  Description describe(Detail detail) const {
    if (module == nullptr) return {.frames = {{}}};
    return module->describe(offset, is_return_address, detail);
  }

  // Null if nothing was mapped there, and `offset` is then the address.
  const Origin* origin = nullptr;
  const Module* module = nullptr;
  u64 offset = 0;

  bool is_in_kernel = false;
  bool is_return_address = false;
  bool shows_inlined_calls = false;

  // Stands for the callers that could not be found: the root of a stack that is not whole.
  bool is_cut = false;

  // Counts from 0, in the order that they were met.
  u32 index = 0;
};

}  // namespace perflet::stacks
