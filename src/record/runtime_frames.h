#pragma once

namespace perflet::record {

// Sets this process's environment so that Node.js, the JVM and CPython list their functions in perf
// maps, and leave stacks that can be unwound. What the user has chosen there prevails. Returns
// false and sets `errno` if that fails.
bool enable_runtime_frames();

}  // namespace perflet::record
