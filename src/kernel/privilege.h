#pragma once

#include <optional>
#include <string>

namespace perflet::kernel {

// `capability` is a CAP_ constant. CAP_SYS_ADMIN stands in for those that tracing needs.
bool has_capability(int capability);

// An integer under /proc/sys/kernel, such as "perf_event_paranoid".
std::optional<int> sysctl(const std::string& name);

// Raises the soft limit on open files as far as this user may.
void raise_descriptor_limit();

}  // namespace perflet::kernel
