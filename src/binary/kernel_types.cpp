#include "binary/kernel_types.h"

#include <bpf/btf.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

constexpr std::string_view btf_folder = "/sys/kernel/btf/";

// A type of the BTF, by its id.
struct Entry {
  const btf_type* get() const { return btf__type_by_id(types, id); }
  Entry other(u32 other_id) const { return {types, other_id}; }
  Entry inner() const { return other(get()->type); }
  std::string_view text(u32 offset) const { return btf__name_by_offset(types, offset); }
  std::string_view name() const { return text(get()->name_off); }

  const btf* types;
  u32 id;
};

Type to_type(Entry entry);

std::string spell(Entry entry) {
  const btf_type* type = entry.get();
  const auto with_keyword = [&](std::string_view keyword) {
    return formatted("{} {}", keyword, entry.name().empty() ? "{...}" : entry.name());
  };
  switch (btf_kind(type)) {
    case BTF_KIND_UNKN:
      return "void";
    case BTF_KIND_PTR:
      return spell(entry.inner()) + "*";
    case BTF_KIND_CONST: {
      const std::string rest = spell(entry.inner());
      return rest.ends_with('*') ? rest + " const" : "const " + rest;
    }
    case BTF_KIND_VOLATILE:
    case BTF_KIND_RESTRICT:
    case BTF_KIND_TYPE_TAG:
      return spell(entry.inner());
    case BTF_KIND_ARRAY:
      return formatted("{}[{}]", spell(entry.other(btf_array(type)->type)),
                       btf_array(type)->nelems);
    case BTF_KIND_FUNC_PROTO:
      return spell(entry.inner()) + "()";
    case BTF_KIND_FWD:
    case BTF_KIND_STRUCT:
      return with_keyword("struct");
    case BTF_KIND_UNION:
      return with_keyword("union");
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
      return with_keyword("enum");
    default:
      return std::string(entry.name());
  }
}

std::vector<Member> members_of(Entry record) {
  const btf_type* type = record.get();
  std::vector<Member> members;
  for (u32 index = 0; btf_is_composite(type) && index < btf_vlen(type); ++index) {
    const btf_member& member = btf_members(type)[index];
    members.push_back({.name = std::string(record.text(member.name_off)),
                       .type = [inner = record.other(member.type)] { return to_type(inner); },
                       .bit_offset = btf_member_bit_offset(type, index),
                       .bit_size = btf_member_bitfield_size(type, index)});
  }
  return members;
}

// Before Linux 6.0, BTF has no flag for a signed enumeration.
bool is_signed_enumeration(const btf_type* type) {
  return btf_kflag(type) || (btf_is_enum(type) &&
                             std::ranges::any_of(std::span(btf_enum(type), btf_vlen(type)),
                                                 [](const auto& value) { return value.val < 0; }));
}

Type of_plain(Entry entry) {
  const btf_type* type = entry.get();
  const u64 size = std::max<s64>(btf__resolve_size(entry.types, entry.id), 0);
  const auto leading_to = [](Entry target) { return [target] { return to_type(target); }; };
  switch (btf_kind(type)) {
    case BTF_KIND_UNKN:
      return {};
    case BTF_KIND_INT: {
      Type integer = Type::integer(size, (btf_int_encoding(type) & BTF_INT_SIGNED) != 0);
      integer.is_character = entry.name() == "char";
      return integer;
    }
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
      return Type::integer(size, is_signed_enumeration(type));
    case BTF_KIND_FLOAT:
      return {.kind = Type::Kind::real, .size = size};
    case BTF_KIND_PTR:
      return {.kind = Type::Kind::pointer, .size = size, .target = leading_to(entry.inner())};
    case BTF_KIND_ARRAY:
      return to_type(entry.other(btf_array(type)->type)).array(btf_array(type)->nelems);
    case BTF_KIND_FWD:
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
      return {.kind = Type::Kind::record,
              .size = size,
              .tag = [entry] { return std::string(entry.name()); },
              .members = [entry] { return members_of(entry); }};
    default:
      return {.kind = Type::Kind::other};
  }
}

Type to_type(Entry entry) {
  Entry plain = entry;
  while (btf_is_mod(plain.get()) || btf_is_typedef(plain.get())) plain = plain.inner();
  Type type = of_plain(plain);
  type.spelling = [entry] { return spell(entry); };
  return type;
}

std::optional<s64> value_named(Entry entry, std::string_view name) {
  const btf_type* type = entry.get();
  for (u32 index = 0; btf_is_any_enum(type) && index < btf_vlen(type); ++index) {
    if (btf_is_enum64(type)) {
      const auto& value = btf_enum64(type)[index];
      if (entry.text(value.name_off) == name) return btf_enum64_value(&value);
    } else if (const auto& value = btf_enum(type)[index]; entry.text(value.name_off) == name) {
      return is_signed_enumeration(type) ? s64{value.val} : s64{static_cast<u32>(value.val)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<btf> KernelTypes::read_raw() {
  std::shared_ptr<btf> types(btf__parse_raw(formatted("{}vmlinux", btf_folder).c_str()), btf__free);
  if (types) return types;
  throw Error::system("cannot read the kernel's types from {}vmlinux", btf_folder)
      .note("that needs a kernel built with CONFIG_DEBUG_INFO_BTF")
      .unavailable();
}

KernelTypes::KernelTypes(const std::string& module) : base_(read_raw()), types_(base_) {
  u32 first = 1;
  if (!module.empty()) {
    first = btf__type_cnt(base_.get());
    btf* own = btf__parse_raw_split(formatted("{}{}", btf_folder, module).c_str(), base_.get());
    if (own != nullptr) types_.reset(own, btf__free);
  }
  for (Entry entry{types_.get(), first}; entry.id < btf__type_cnt(types_.get()); ++entry.id) {
    if (btf_is_func(entry.get())) functions_.emplace(entry.name(), entry.inner().id);
  }
}

std::optional<KernelTypes::Function> KernelTypes::find_function(const std::string& name) const {
  const auto [first, end] = functions_.equal_range(name);
  if (first == end || std::any_of(first, end, [&](const auto& other) { return other != *first; })) {
    return std::nullopt;
  }

  const Entry prototype{types_.get(), first->second};
  const Type result = to_type(prototype.inner());
  Function function{
      .result = {.type = result,
                 .location = x86_64::result_location(result, x86_64::Convention::system_v)}};
  std::vector<Type> types;
  for (const btf_param& parameter :
       std::span(btf_params(prototype.get()), btf_vlen(prototype.get()))) {
    if (parameter.type == 0) break;  // The "..." of a variadic function.
    types.push_back(to_type(prototype.other(parameter.type)));
    function.parameters.push_back({.name = std::string(prototype.text(parameter.name_off)),
                                   .type = types.back(),
                                   .is_parameter = true});
  }
  for (size_t index = 0; Location& location : x86_64::parameter_locations(types, result)) {
    function.parameters[index++].location = std::move(location);
  }
  return function;
}

std::optional<Type> KernelTypes::find_type(const std::string& name) const {
  for (const u32 kind :
       {BTF_KIND_STRUCT, BTF_KIND_UNION, BTF_KIND_TYPEDEF, BTF_KIND_INT, BTF_KIND_ENUM}) {
    const int id = btf__find_by_name_kind(types_.get(), name.c_str(), kind);
    if (id > 0) return to_type({types_.get(), static_cast<u32>(id)});
  }
  return std::nullopt;
}

std::optional<s64> KernelTypes::find_enumerator(const std::string& name) const {
  for (Entry entry{types_.get(), 1}; entry.id < btf__type_cnt(types_.get()); ++entry.id) {
    if (const auto value = value_named(entry, name)) return value;
  }
  return std::nullopt;
}

}  // namespace perflet::binary
