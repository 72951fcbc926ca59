#pragma once

#include <span>
#include <string>

#include "base/embedded_file.h"
#include "scriptlet/cache_folder.h"

// The headers that perflet gives to every scriptlet. Each function puts its own into the cache
// unless they are there, and returns the folder to search.
namespace perflet::scriptlet {

// <perflet.h>, and those of libbpf that it uses.
std::span<const EmbeddedFile> bundled_headers();
std::string provide_bundled_headers(CacheFolder& cache);

// <vmlinux.h>: the types of the running kernel.
std::string provide_kernel_header(CacheFolder& cache);

// Differs between any two builds of the kernel.
std::string kernel_identity();

}  // namespace perflet::scriptlet
