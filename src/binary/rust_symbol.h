#pragma once

#include <string_view>

namespace perflet::binary {

// Whether a symbol in Rust's "_R" mangling is well formed, and stays within `size` once its
// references to its own parts are written out. Each of those can double it, and LLVM's demangler
// has no limit.
bool rust_symbol_expands_within(std::string_view symbol, size_t size);

}  // namespace perflet::binary
