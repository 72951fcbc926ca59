#pragma once

#include <string>
#include <string_view>

namespace perflet::binary {

// The symbol as its own language writes it: C++, or either of Rust's manglings, without the hash.
// Anything else is returned as it is.
std::string demangle(std::string_view symbol);

// The same, but with C++ clones noted as perf and c++filt do: "f() [clone .isra.0] [clone .cold]".
std::string demangle_as_perf(std::string_view symbol);

}  // namespace perflet::binary
