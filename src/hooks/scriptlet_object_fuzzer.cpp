// Opens arbitrary bytes as a compiled scriptlet, and runs its uBPF hooks. Nothing is loaded into
// the kernel, so the maps have no descriptors.
#include "base/fuzzing.h"
#include "hooks/summary.h"
#include "hooks/ubpf_functions.h"
#include "hooks/ubpf_object.h"
#include "scriptlet/native_code.h"

namespace perflet::hooks {
namespace {

using fuzzing::tolerate;

void run_ubpf_hooks(std::string_view image, const SharedState& state) {
  const UbpfObject object = UbpfObject::link(image, state);
  const ubpf::HostFunctions functions = ubpf_functions(state, "the hook");
  for (const UbpfObject::Entry& entry : object.entries) {
    try {
      ubpf::run(object.code.instructions, functions,
                {.entry = entry.start, .memory = object.memory, .budget = {}});
    } catch (const ubpf::Fault& fault) {
      object.explain(fault);
    }
  }
}

void open(std::string_view image) {
  scriptlet::Scriptlet opened("input.o", image);
  for (const std::string& name : scriptlet::names_of_globals(opened.object())) {
    tolerate([&] { scriptlet::set_global(opened.object(), name, "1"); });
  }

  const SharedState state(opened);
  for (const MapAccess& map : state.maps()) {
    if (Summary::kind_of(map)) Summary::read(map);
  }
  scriptlet::NativeCode::in(image);
  run_ubpf_hooks(image, state);
}

}  // namespace
}  // namespace perflet::hooks

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  const std::string image(text_of({data, size}));
  fuzzing::tolerate([&] { hooks::open(image); });
  return 0;
}
