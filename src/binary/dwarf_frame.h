#pragma once

#include "binary/dwarf_location.h"
#include "binary/instance.h"

namespace perflet::binary {

// What the locations of variables refer to at `point`, in the function out of line `function`.
LocationContext frame_context(const Instance& function, CodePoint point);

}  // namespace perflet::binary
