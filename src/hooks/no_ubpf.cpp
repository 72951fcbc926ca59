#include "hooks/ubpf_hooks.h"

namespace perflet::hooks {

// Delete this file when ubpf_hooks.cpp exists.
std::vector<Hook> ubpf_hooks(std::string_view object, const SharedState& /*state*/) {
  if (object.contains("UBPF;")) throw Error("uBPF hooks are not supported");
  return {};
}

}  // namespace perflet::hooks
