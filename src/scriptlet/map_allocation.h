#pragma once

namespace perflet::scriptlet {

// Whether tracing programs may use hash maps that allocate as they fill, as they may since Linux
// 6.1. Earlier kernels can deadlock on that, and taint themselves with a warning when asked.
bool can_allocate_in_programs();

}  // namespace perflet::scriptlet
