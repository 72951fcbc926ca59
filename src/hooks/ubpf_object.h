#pragma once

#include "hooks/shared_state.h"
#include "ubpf/machine.h"

namespace perflet::hooks {

// The user-space side of a BPF object, linked for the uBPF machine.
struct UbpfObject {
  // A function in a section "UBPF;NAME".
  struct Entry {
    std::string hook_name;
    std::string function;
    u32 start = 0;
  };

  // The result refers to `state`, and not to `image`.
  static UbpfObject link(std::string_view image, const SharedState& state);

  // The fault with its place in the source, or else in its function.
  Error explain(const ubpf::Fault& fault) const;

  // Where each function starts, those in .text too.
  std::map<size_t, std::string> function_names;
  std::vector<Entry> entries;
  scriptlet::Code code;
  scriptlet::Btf types;  // Null if it was built without -g.

  // The sections of data: the kernel's own where it shares them, and otherwise `private_data`.
  ubpf::Memory memory;
  std::vector<Buffer> private_data;

  // Instructions that fault because they name what only the kernel's side can use. They are no
  // error until they run, since .text holds the functions of both sides.
  std::map<size_t, std::string> unresolved;
};

}  // namespace perflet::hooks
