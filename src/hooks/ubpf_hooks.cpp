#include "hooks/ubpf_hooks.h"

#include <algorithm>
#include <memory>

#include "hooks/ubpf_functions.h"
#include "hooks/ubpf_object.h"
#include "scriptlet/function_types.h"

namespace perflet::hooks {
namespace {

// perf's patches have `perf_record_end` in their code, and `perf_record_exit` in their example.
Point ubpf_point_named(std::string_view name) {
  if (name == "perf_record_start") return Point::record_start;
  if (name == "perf_record_end" || name == "perf_record_exit") return Point::record_end;
  throw Error("SEC(\"UBPF;{}\"): unknown hook", name)
      .note("the uBPF hooks are perf_record_start, perf_record_end and perf_record_exit");
}

// What a hook's argument points to.
struct Context {
  s32 samples = 0;
  s32 dummy = 0;
};

s32 run(const UbpfObject& object, u32 start, const ubpf::HostFunctions& functions,
        const Occasion& occasion) {
  Context context{.samples = static_cast<s32>(std::min<u64>(occasion.samples, INT32_MAX))};
  ubpf::Invocation invocation{
      .entry = start, .arguments = {ubpf::address_of(&context)}, .memory = object.memory};
  invocation.memory.add_writable(std::as_writable_bytes(std::span(&context, 1)));
  try {
    return static_cast<s32>(ubpf::run(object.code.instructions, functions, std::move(invocation)));
  } catch (const ubpf::Fault& fault) {
    throw object.explain(fault);
  }
}

Hook hook_for(const UbpfObject::Entry& entry, const std::shared_ptr<const UbpfObject>& object,
              const SharedState& state) {
  Hook hook{.point = ubpf_point_named(entry.hook_name),
            .description = formatted("{}: the hook `{}` on {}", state.path(), entry.function,
                                     entry.hook_name)};

  // A void function leaves anything in r0.
  const bool has_result = scriptlet::result_size(object->types.get(), entry.function) > 0;
  hook.run = [object, has_result, start = entry.start,
              functions = ubpf_functions(state, hook.description)](const Occasion& occasion) {
    const s32 result = run(*object, start, functions, occasion);
    return has_result ? result : 0;
  };
  return hook;
}

}  // namespace

std::vector<Hook> ubpf_hooks(std::string_view object, const SharedState& state) {
  const auto linked = std::make_shared<const UbpfObject>(UbpfObject::link(object, state));
  std::vector<Hook> hooks;
  hooks.reserve(linked->entries.size());
  for (const auto& entry : linked->entries) hooks.push_back(hook_for(entry, linked, state));
  return hooks;
}

}  // namespace perflet::hooks
