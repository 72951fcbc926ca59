#pragma once

#include "base/bytes.h"

namespace perflet::binary {

// The first position from `from` on, aligned or not, whose 32 bits are `wanted - drift * position`;
// or the size of `bytes`. With a `drift` of 1 it finds the distances to one place.
size_t find_word(Bytes bytes, size_t from, u32 wanted, u32 drift = 0);

}  // namespace perflet::binary
