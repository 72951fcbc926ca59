#include "hooks/summary.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/embedded_file.h"
#include "base/error.h"
#include "base/text.h"

namespace perflet::hooks {

std::span<const EmbeddedFile> system_call_headers();

namespace {

using Cell = Summary::Cell;

// In the order of Summary::Kind.
constexpr std::array<std::string_view, 5> value_types{"perflet_counter", "perflet_sum",
                                                      "perflet_time_sum", "perflet_histogram",
                                                      "perflet_time_histogram"};

std::string_view name_of(const btf* types, u32 offset) {
  const char* name = btf__name_by_offset(types, offset);
  return name != nullptr ? name : "";
}

std::optional<std::string> system_call_named(s64 number) {
  static const auto names = [] {
    std::map<s64, std::string> all;
    for (const std::string_view line : lines(system_call_headers().front().content)) {
      const auto [name, value] = cut(cut(line, "#define __NR_").second, " ");
      if (const auto known = parse_integer<s64>(value)) all.emplace(*known, name);
    }
    return all;
  }();
  const auto found = names.find(number);
  return found != names.end() ? std::optional(found->second) : std::nullopt;
}

Cell text_cell(Bytes bytes) {
  constexpr size_t longest_name = 16;
  const std::string_view text = cut(text_of(bytes), {"\0", 1}).first;
  const bool is_cut = bytes.size() > longest_name && text.size() + 1 == bytes.size();
  return {std::string(text) + (is_cut ? "..." : "")};
}

Cell number_cell(const btf* types, std::string_view alias, const btf_type* type, Bytes bytes) {
  const bool is_signed =
      btf_is_int(type) ? (btf_int_encoding(type) & BTF_INT_SIGNED) != 0 : btf_kflag(type);
  const size_t unused_bits = 64 - 8 * bytes.size();
  u64 bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const s64 number = static_cast<s64>(bits << unused_bits) >> unused_bits;

  if (btf_is_ptr(type)) return {formatted("{:#x}", bits)};
  if (const auto name = alias == "perflet_syscall" ? system_call_named(number) : std::nullopt) {
    return {*name};
  }
  if (alias == "perflet_errno" && number != 0) {
    if (const char* name = strerrorname_np(static_cast<int>(std::abs(number)))) return {name};
  }
  for (const auto& value : std::span(btf_enum(type), btf_is_enum(type) ? btf_vlen(type) : 0)) {
    if (value.val == number) return {std::string(name_of(types, value.name_off))};
  }
  return {is_signed ? std::to_string(number) : std::to_string(bits), true};
}

Cell cell_of(const btf* types, u32 id, Bytes bytes) {
  const btf_type* type = btf__type_by_id(types, btf__resolve_type(types, id));
  const std::string_view alias = name_of(types, btf__type_by_id(types, id)->name_off);
  const bool is_number = btf_is_int(type) || btf_is_any_enum(type) || btf_is_ptr(type);
  if (is_number && bytes.size() <= sizeof(u64)) return number_cell(types, alias, type, bytes);

  const bool is_text =
      btf_is_array(type)
          ? name_of(types, btf__type_by_id(types, btf_array(type)->type)->name_off) == "char"
          : alias == "perflet_name" || alias == "perflet_text";
  return is_text ? text_cell(bytes) : Cell{hex_digits(bytes)};
}

// The last member is the bar.
std::span<const btf_member> parts_of_key(const scriptlet::Map& map) {
  const btf_type* key = btf__type_by_id(map.types, map.key_type);
  return {btf_members(key), btf_vlen(key) - size_t{1}};
}

// A key is made on the stack of a BPF program.
void check_key(const scriptlet::Map& map) {
  constexpr u32 largest_key = 512;
  const auto fits = [&](const btf_member& part) {
    const s64 size = btf__resolve_size(map.types, part.type);
    return size > 0 && part.offset % 8 == 0 && part.offset / 8 + size < map.shape.key_size;
  };
  if (map.shape.key_size - 1 < largest_key && std::ranges::all_of(parts_of_key(map), fits)) return;
  throw Error("the key of the summary `{}` must be whole members, of at most {} bytes in all",
              map.name, largest_key);
}

}  // namespace

std::optional<Summary::Kind> Summary::kind_of(const MapAccess& access) {
  const scriptlet::Map& map = access.map();
  if (map.types == nullptr || map.value_type == 0 || map.shape.value_size != sizeof(s64)) {
    return std::nullopt;
  }

  const btf_type* key = btf__type_by_id(map.types, map.key_type);
  const auto* found = std::ranges::find(
      value_types, name_of(map.types, btf__type_by_id(map.types, map.value_type)->name_off));
  if (found == value_types.end() || !btf_is_struct(key) || btf_vlen(key) == 0) return std::nullopt;
  check_key(map);
  return static_cast<Kind>(found - value_types.begin());
}

Summary Summary::read(const MapAccess& access) {
  const scriptlet::Map& map = access.map();
  Summary summary{.name = map.name, .kind = *kind_of(access)};
  for (const btf_member& part : parts_of_key(map)) {
    summary.columns.emplace_back(name_of(map.types, part.name_off));
  }

  std::map<std::vector<Cell>, Row> rows;
  Buffer key(access.key_size());
  for (const void* previous = nullptr; access.next_key(previous, key.data()) == 0;
       previous = key.data()) {
    s64 value = 0;
    if (access.lookup(key.data(), &value) != 0) continue;

    std::vector<Cell> cells;
    for (const btf_member& part : parts_of_key(map)) {
      const Bytes bytes =
          Bytes(key).subspan(part.offset / 8, btf__resolve_size(map.types, part.type));
      cells.push_back(cell_of(map.types, part.type, bytes));
    }
    Row& row = rows.try_emplace(cells, Row{.key = cells}).first->second;
    row.total += value;
    row.bars[std::to_integer<int>(key.back())] += value;
  }

  for (auto& [cells, row] : rows) summary.rows.push_back(std::move(row));
  std::ranges::stable_sort(summary.rows, std::greater(), &Row::total);
  return summary;
}

}  // namespace perflet::hooks
