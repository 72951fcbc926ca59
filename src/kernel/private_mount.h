#pragma once

#include "base/fd.h"

namespace perflet::kernel {

// A new mount of a file system such as "tracefs", which is attached nowhere and goes with its
// descriptor. On failure, `errno` says why.
Fd mount_privately(const char* type);

}  // namespace perflet::kernel
