#include "scriptlet/function_types.h"

#include <algorithm>
#include <span>

namespace perflet::scriptlet {
namespace {

const btf_type* prototype_of(const btf* types, u32 function) {
  const btf_type* prototype = btf__type_by_id(types, btf__type_by_id(types, function)->type);
  return prototype != nullptr && btf_is_func_proto(prototype) ? prototype : nullptr;
}

bool takes_a_pointer(const btf* types, const btf_type* prototype) {
  return prototype != nullptr &&
         std::ranges::any_of(std::span(btf_params(prototype), btf_vlen(prototype)),
                             [&](const btf_param& parameter) {
                               const int id = btf__resolve_type(types, parameter.type);
                               return id > 0 && btf_is_ptr(btf__type_by_id(types, id));
                             });
}

}  // namespace

std::optional<s64> result_size(const btf* types, const std::string& function) {
  const int id =
      types != nullptr ? btf__find_by_name_kind(types, function.c_str(), BTF_KIND_FUNC) : 0;
  const btf_type* prototype = id > 0 ? prototype_of(types, id) : nullptr;
  if (prototype == nullptr) return std::nullopt;
  return prototype->type == 0 ? 0 : btf__resolve_size(types, prototype->type);
}

u32 add_static_function(btf* types, const std::string& name) {
  if (types == nullptr) return 0;
  const int result = btf__add_int(types, "int", sizeof(int), BTF_INT_SIGNED);
  return btf__add_func(types, name.c_str(), BTF_FUNC_STATIC, btf__add_func_proto(types, result));
}

void make_pointer_takers_static(bpf_object& object) {
  const btf* types = bpf_object__btf(&object);
  for (u32 id = 1; types != nullptr && id < btf__type_cnt(types); ++id) {
    auto* function = const_cast<btf_type*>(btf__type_by_id(types, id));
    if (!btf_is_func(function) || btf_vlen(function) != BTF_FUNC_GLOBAL) continue;

    const char* name = btf__name_by_offset(types, function->name_off);
    const bool is_program =
        name == nullptr || bpf_object__find_program_by_name(&object, name) != nullptr;
    // A function's linkage is stored where other types have their length.
    if (!is_program && takes_a_pointer(types, prototype_of(types, id))) {
      function->info -= BTF_FUNC_GLOBAL - BTF_FUNC_STATIC;
    }
  }
}

}  // namespace perflet::scriptlet
