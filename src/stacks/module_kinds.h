#pragma once

#include <memory>

#include "stacks/file_search.h"

// A module for each kind of origin. None reads a file until it is asked something.
namespace perflet::stacks {

class KernelLists;

// Also for the vDSO.
std::unique_ptr<Module> file_module(const Origin& origin, const FileSearch& search);

std::unique_ptr<Module> perf_map_module(const Origin& origin, const FileSearch& search);

std::unique_ptr<Module> jit_module(const Origin& origin);

// For the kernel's image, or one of its modules.
std::unique_ptr<Module> kernel_module(const Origin& origin, const FileSearch& search,
                                      const KernelLists& lists);

}  // namespace perflet::stacks
