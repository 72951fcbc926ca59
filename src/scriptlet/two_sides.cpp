#include "scriptlet/two_sides.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "base/text.h"
#include "scriptlet/ir_module.h"
#include "scriptlet/native_code.h"

namespace perflet::scriptlet {
namespace {

using Definition = IrModule::Definition;
using Flags = std::vector<std::string>;
using Names = IrModule::Names;

Flags extended(std::span<const std::string> flags, std::initializer_list<const char*> more) {
  Flags all(flags.begin(), flags.end());
  all.append_range(more);
  return all;
}

// The BPF side gives the warnings for both.
Flags for_host(std::span<const std::string> flags) {
  Flags host = extended(
      flags, {"-w", "-g0", "-fPIC", "-D__builtin_preserve_access_index(...)=(__VA_ARGS__)",
              "-D__builtin_preserve_field_info(...)=0", "-D__builtin_preserve_type_info(...)=0",
              "-D__builtin_preserve_enum_value(...)=0", "-D__builtin_btf_type_id(...)=0"});
  std::erase_if(host, [](const std::string& flag) {
    return flag == "--target=bpf" || flag.starts_with("-mcpu=");
  });
  return host;
}

bool is_hook(const Definition& definition) {
  return definition.is_function() && definition.section().starts_with(NativeCode::section_prefix);
}

// Constructors run when the library is loaded.
bool is_host_root(const Definition& definition) {
  return is_hook(definition) || definition.name.starts_with("llvm.global_");
}

bool is_named_variable(const Definition& definition) {
  return !definition.is_function() && !definition.head.contains(" = private ") &&
         !definition.name.starts_with("llvm.");
}

// What `--set` can set is kept in the kernel's data even if only hooks use it.
bool is_setting(const Definition& definition) {
  constexpr u64 longest_text = 4096;
  const std::string_view head = definition.head;
  const std::string_view type =
      cut(head, head.contains(" global ") ? " global " : " constant ").second;
  const auto [count, element] = cut(type.substr(type.empty() ? 0 : 1), " x ");
  const bool is_text = type.starts_with('[') && element.starts_with("i8]") &&
                       parse_integer<u64>(count) <= longest_text;
  return is_named_variable(definition) && definition.references().empty() &&
         !head.contains("thread_local") && (type.starts_with('i') || is_text);
}

Names names_where(const IrModule& module, const auto& wanted) {
  Names names;
  for (const Definition& definition : module.definitions()) {
    if (wanted(definition)) names.insert(definition.name);
  }
  return names;
}

// A variable that hooks use must be neither optimised away nor taken for a constant on either side.
Names exposed_in(const IrModule& module, const Names& used_by_hooks) {
  return names_where(module, [&](const Definition& definition) {
    return !definition.section().empty() ||
           (is_named_variable(definition) && used_by_hooks.contains(definition.name));
  });
}

std::string kernel_side(const IrModule& module) {
  const Names used_by_hooks = module.reachable_from(names_where(module, is_host_root));
  const Names roots = names_where(module, [&](const Definition& definition) {
    if (definition.name.starts_with("llvm.") || is_hook(definition)) return false;
    return !definition.section().empty() ||
           (is_setting(definition) && used_by_hooks.contains(definition.name));
  });
  return module.with_only(module.reachable_from(roots), exposed_in(module, used_by_hooks));
}

std::string host_side(const IrModule& module) {
  const Names used = module.reachable_from(names_where(module, is_host_root));
  for (const Definition& definition : module.definitions()) {
    if (used.contains(definition.name) && definition.name.starts_with("bpf_") &&
        definition.head.contains("inttoptr")) {
      throw Error("a hook calls `{}`, which only the kernel has", definition.name)
          .note(
              "hooks have libc, and reach maps with jit_helper__map_lookup_elem(ctx, &map, &key, "
              "&value) and its like");
    }
  }
  return module.with_only(used, exposed_in(module, used));
}

std::vector<NativeCode::Function> hooks_in(const IrModule& module) {
  std::vector<NativeCode::Function> hooks;
  for (const Definition& definition : module.definitions()) {
    if (!is_hook(definition)) continue;
    std::string point(trim(definition.section().substr(NativeCode::section_prefix.size())));
    std::ranges::replace(point, ' ', '_');
    const std::string_view result = cut(definition.head, " @").first;
    hooks.push_back({point.empty() ? "?" : point, std::string(definition.name),
                     result.ends_with(" i32") || result.ends_with(" i64")});
  }
  return hooks;
}

}  // namespace

Clang::Outcome compile_two_sides(const Clang& clang, const std::string& source,
                                 std::span<const std::string> flags) {
  const auto front_end = [&](std::span<const std::string> own) {
    return clang.compile(source, extended(own, {"-S", "-emit-llvm", "-Xclang",
                                                "-disable-llvm-passes", "-Qunused-arguments"}));
  };

  NativeCode native;
  auto host = std::async(std::launch::async, [&] {
    const Flags own = for_host(flags);
    Clang::Outcome parsed = front_end(own);
    if (!parsed.succeeded) return parsed;

    const IrModule module(parsed.object);
    native.functions = hooks_in(module);
    if (native.functions.empty()) return parsed;

    Clang::Outcome linked = clang.generate(
        host_side(module),
        extended(own, {"-shared", "-s", "-Wl,-Bsymbolic-functions,-z,norelro", "-lm"}));
    linked.inputs = std::move(parsed.inputs);
    return linked;
  });

  Clang::Outcome parsed = front_end(flags);
  if (!parsed.succeeded) return parsed;
  Clang::Outcome kernel =
      clang.generate(kernel_side(IrModule(parsed.object)), extended(flags, {"-c"}));
  kernel.diagnostics.insert(0, parsed.diagnostics);
  if (!kernel.succeeded) return kernel;

  Clang::Outcome linked = host.get();
  if (!linked.succeeded) return linked;
  native.library = std::move(linked.object);
  if (!native.functions.empty()) kernel.object = native.added_to(kernel.object);
  kernel.inputs = std::move(parsed.inputs);
  std::ranges::copy_if(linked.inputs, std::back_inserter(kernel.inputs),
                       [seen = kernel.inputs](const std::string& path) {
                         return !std::ranges::contains(seen, path);
                       });
  return kernel;
}

}  // namespace perflet::scriptlet
