#pragma once

#include <sys/types.h>

#include <optional>

#include "perfdata/side_band.h"

namespace perflet::kernel {

// As the kernel would report them. None if the thread has gone, or may not be looked at.
std::optional<perfdata::Namespaces> namespaces_of(pid_t pid, pid_t tid);

}  // namespace perflet::kernel
