#include "scriptlet/type_check.h"

#include <span>
#include <vector>

#include "base/error.h"
#include "base/integers.h"

namespace perflet::scriptlet {
namespace {

// libbpf and the kernel give up at 32.
constexpr int deepest = 256;

void require(bool holds) {
  if (!holds) throw Error("the object is damaged: its types in `.BTF` do not hold together");
}

class Check {
 public:
  explicit Check(const btf& types) : types_(types), is_checked_(btf__type_cnt(&types)) {}

  void visit(u32 id, int depth) {
    check_id(id);
    require(depth <= deepest);
    if (is_checked_[id]) return;

    const btf_type* type = btf__type_by_id(&types_, id);
    check_name(type->name_off);
    visit_parts(type, depth + 1);
    is_checked_[id] = true;
  }

 private:
  void check_id(u32 id) const { require(id < is_checked_.size()); }
  void check_name(u32 offset) const { require(btf__name_by_offset(&types_, offset) != nullptr); }

  template <class Part>
  std::span<const Part> named(const Part* first, const btf_type* type) const {
    const std::span parts(first, btf_vlen(type));
    for (const Part& part : parts) check_name(part.name_off);
    return parts;
  }

  // A type may lead back to itself only through a pointer, and then only by way of a struct.
  void check_pointer(const btf_type* type) const {
    for (int depth = 0; btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type); ++depth) {
      check_id(type->type);
      require(depth <= deepest);
      type = btf__type_by_id(&types_, type->type);
    }
  }

  void visit_parts(const btf_type* type, int depth) {
    if (btf_is_ptr(type)) {
      check_pointer(type);
    } else if (btf_is_array(type)) {
      visit(btf_array(type)->type, depth);
      visit(btf_array(type)->index_type, depth);
    } else if (btf_is_composite(type)) {
      for (const auto& member : named(btf_members(type), type)) visit(member.type, depth);
    } else if (btf_is_enum(type)) {
      named(btf_enum(type), type);
    } else if (btf_is_enum64(type)) {
      named(btf_enum64(type), type);
    } else if (btf_is_func_proto(type)) {
      check_id(type->type);
      for (const auto& parameter : named(btf_params(type), type)) check_id(parameter.type);
    } else if (btf_is_datasec(type)) {
      for (const auto& variable : std::span(btf_var_secinfos(type), btf_vlen(type))) {
        visit(variable.type, depth);
      }
    } else if (!btf_is_void(type) && !btf_is_int(type) && !btf_is_float(type) &&
               !btf_is_fwd(type)) {
      visit(type->type, depth);
    }
  }

  const btf& types_;
  std::vector<bool> is_checked_;
};

}  // namespace

void check_types(const btf& types) {
  Check check(types);
  for (u32 id = 1; id < btf__type_cnt(&types); ++id) check.visit(id, 0);
}

}  // namespace perflet::scriptlet
