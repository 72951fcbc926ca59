#include "scriptlet/globals.h"

#include <algorithm>
#include <span>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace perflet::scriptlet {
namespace {

struct Global : GlobalPlace {
  u32 type = 0;
  MutableBytes bytes;
};

std::vector<Global> globals_of(const bpf_object& object) {
  const btf* types = bpf_object__btf(&object);
  std::vector<Global> globals;
  for (u32 id = 1; types != nullptr && id < btf__type_cnt(types); ++id) {
    const btf_type* section = btf__type_by_id(types, id);
    const char* name = btf__name_by_offset(types, section->name_off);
    if (!btf_is_datasec(section) || name == nullptr) continue;
    bpf_map* map = bpf_object__find_map_by_name(&object, name);
    if (map == nullptr || !bpf_map__is_internal(map)) continue;

    size_t size = 0;
    auto* data = static_cast<std::byte*>(const_cast<void*>(bpf_map__initial_value(map, &size)));
    for (const btf_var_secinfo& place : std::span(btf_var_secinfos(section), btf_vlen(section))) {
      const btf_type* variable = btf__type_by_id(types, place.type);
      const char* variable_name =
          variable != nullptr ? btf__name_by_offset(types, variable->name_off) : nullptr;
      if (variable_name == nullptr || data == nullptr || u64{place.offset} + place.size > size) {
        continue;
      }
      globals.push_back({{variable_name, name, place.offset, place.size},
                         variable->type,
                         {data + place.offset, place.size}});
    }
  }
  return globals;
}

// A type without its qualifiers and typedefs, or that of its elements if it is an array.
struct GlobalKind {
  static GlobalKind of(const btf* types, u32 id) {
    constexpr int deepest = 32;
    GlobalKind kind;
    for (int depth = 0; depth < deepest; ++depth) {
      kind.type = btf__type_by_id(types, id);
      if (kind.type == nullptr) break;
      kind.is_const |= btf_is_const(kind.type);
      kind.is_volatile |= btf_is_volatile(kind.type);
      kind.dimensions += btf_is_array(kind.type) ? 1 : 0;
      if (!btf_is_mod(kind.type) && !btf_is_typedef(kind.type) && !btf_is_array(kind.type)) break;
      id = btf_is_array(kind.type) ? btf_array(kind.type)->type : kind.type->type;
    }
    return kind;
  }

  bool is_integer() const { return type != nullptr && btf_is_int(type); }
  bool has(int encoding) const { return (btf_int_encoding(type) & encoding) != 0; }

  const btf_type* type = nullptr;
  bool is_const = false;
  bool is_volatile = false;
  int dimensions = 0;
};

void set_text(MutableBytes bytes, std::string_view value) {
  if (value.size() >= bytes.size()) {
    throw Error("it has room for {}", count_of(bytes.size() - 1, "character"));
  }
  std::ranges::fill(bytes, std::byte{0});
  std::ranges::copy(bytes_of(value), bytes.begin());
}

std::optional<u64> parse_value(std::string_view value, const GlobalKind& kind, size_t bits) {
  if (kind.has(BTF_INT_BOOL)) {
    if (value == "true" || value == "1") return 1;
    return value == "false" || value == "0" ? std::optional<u64>(0) : std::nullopt;
  }
  if (kind.has(BTF_INT_SIGNED)) {
    const auto number = parse_integer<s64>(value);
    const bool fits = number && (*number >> (bits - 1) == 0 || *number >> (bits - 1) == -1);
    return fits ? std::optional<u64>(*number) : std::nullopt;
  }
  const auto number = parse_integer<u64>(value);
  return number && *number >> (bits - 1) <= 1 ? number : std::nullopt;
}

void set(const Global& global, const GlobalKind& kind, std::string_view value) {
  if (kind.is_const && !kind.is_volatile) {
    throw Error("the compiler has built its value into the code")
        .note("declare it `const volatile`");
  }
  if (kind.is_integer() && kind.dimensions == 1 && kind.type->size == 1) {
    return set_text(global.bytes, value);
  }
  if (!kind.is_integer() || kind.dimensions != 0 || global.bytes.empty() ||
      global.bytes.size() > sizeof(u64)) {
    throw Error("only integers, bools and arrays of char can be set");
  }

  const auto number = parse_value(value, kind, global.bytes.size() * 8);
  if (!number) throw Error("`{}` is not a value of its type", value);
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(global.bytes.data(), &*number, global.bytes.size());
}

}  // namespace

std::vector<GlobalPlace> places_of_globals(const bpf_object& object) {
  const std::vector<Global> globals = globals_of(object);
  return {std::from_range, globals};
}

std::vector<std::string> names_of_globals(const bpf_object& object) {
  std::vector<std::string> names;
  std::ranges::transform(globals_of(object), std::back_inserter(names), &Global::name);
  return names;
}

bool set_global(bpf_object& object, const std::string& name, const std::string& value) {
  const std::vector<Global> globals = globals_of(object);
  const auto global = std::ranges::find(globals, name, &Global::name);
  if (global == globals.end()) return false;

  try {
    set(*global, GlobalKind::of(bpf_object__btf(&object), global->type), value);
  } catch (const Error& error) {
    throw error.within(formatted("cannot set `{}`", name));
  }
  return true;
}

}  // namespace perflet::scriptlet
