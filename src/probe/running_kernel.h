#pragma once

#include <memory>
#include <string>

#include "kernel/kernel_symbols.h"
#include "probe/candidate.h"

namespace perflet::probe {

// The functions that a name or a glob means, in one module or, if that is empty, anywhere.
std::vector<const kernel::KernelSymbol*> kernel_functions(const kernel::KernelSymbols& symbols,
                                                          const std::string& pattern,
                                                          std::string_view module);

// `vmlinux` is the path of the running kernel with its DWARF, or empty.
std::unique_ptr<Subject> open_kernel(const Spec& spec, const std::string& vmlinux);

}  // namespace perflet::probe
