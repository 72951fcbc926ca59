#pragma once

#include <bpf/btf.h>

namespace perflet::scriptlet {

// Throws unless every name and every type that `types` refers to is there, and none contains
// itself. libbpf 1.1 takes that on trust.
void check_types(const btf& types);

}  // namespace perflet::scriptlet
