#pragma once

#include <optional>
#include <string>

#include "base/integers.h"
#include "scriptlet/libbpf.h"

// What perflet reads and changes in an object's BTF. `types` is null if it was built without -g.
namespace perflet::scriptlet {

// In bytes; 0 for `void`, and nothing if it is not known.
std::optional<s64> result_size(const btf* types, const std::string& function);

// Returns the id of a new type, `static int name(void)`, or 0.
u32 add_static_function(btf* types, const std::string& name);

// The verifier checks a function that is not static apart from its callers, and then takes its
// pointers for possibly null memory and never for the record. In C, `static` means no such thing.
void make_pointer_takers_static(bpf_object& object);

}  // namespace perflet::scriptlet
