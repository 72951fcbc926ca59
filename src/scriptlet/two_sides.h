#pragma once

#include <span>
#include <string>

#include "scriptlet/clang.h"

namespace perflet::scriptlet {

// Compiles a file that has native hooks. `flags` are those for BPF.
//
// Such a file compiles whole for neither side: hooks use floats and libc, and kernel code uses
// BPF's built-ins. So the front end runs once for each, and each side's code is generated from just
// what its own functions use. The object is the BPF one, with the hooks as its NativeCode.
Clang::Outcome compile_two_sides(const Clang& clang, const std::string& source,
                                 std::span<const std::string> flags);

}  // namespace perflet::scriptlet
