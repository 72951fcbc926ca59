#include "scriptlet/probe_record.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace perflet::scriptlet {
namespace {

using FieldKind = probe::Field::Kind;

// Formats have no floating point, so such a field is text. This holds the longest.
constexpr u32 real_size = 32;

constexpr std::string_view common_fields =
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

std::string field_line(std::string_view declaration, u32 offset, u32 size, bool is_signed = false) {
  return formatted("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration, offset, size,
                   is_signed);
}

std::string field_line(const ProbeRecord::Slot& slot) {
  const std::string& name = slot.field.name;
  switch (slot.field.kind) {
    case FieldKind::text:
      return field_line("__data_loc char[] " + name, slot.offset, sizeof(u32));
    case FieldKind::real:
      return field_line(formatted("char {}[{}]", name, real_size), slot.offset, real_size);
    case FieldKind::signed_integer:
      return field_line("s64 " + name, slot.offset, sizeof(u64), true);
    default:
      return field_line("u64 " + name, slot.offset, sizeof(u64));
  }
}

std::string_view conversion_for(FieldKind kind) {
  switch (kind) {
    case FieldKind::signed_integer:
      return "%lld";
    case FieldKind::unsigned_integer:
      return "%llu";
    case FieldKind::hexadecimal:
      return "0x%llx";
    case FieldKind::real:
      return "%s";
    default:
      return R"(\"%s\")";
  }
}

// The fewest digits that give the same number back. Left to choose, to_chars writes 1e+05.
std::string shortest(std::floating_point auto number) {
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  const auto notation = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, notation).ptr};
}

void write_real(std::byte* field, u32 size) {
  const std::string text =
      size == sizeof(float) ? shortest(load<float>(field)) : shortest(load<double>(field));
  std::memset(field, 0, real_size);
  std::memcpy(field, text.c_str(), std::min<size_t>(text.size() + 1, real_size));
}

}  // namespace

ProbeRecord::ProbeRecord(const probe::Probe& probe)
    : is_in_kernel_(probe.is_in_kernel()),
      is_for_filter_(probe.spec.is_one_liner),
      moment_(probe.spec.moment) {
  for (const probe::Field& field : probe.fields) {
    if (field.name.starts_with("common_") || field.name.starts_with("__probe_")) {
      throw Error("a sample has fields of its own with names like `{}`", field.name)
          .note("give the argument a label, as in value={}", field.name);
    }
    slots_.push_back({field, static_cast<u32>(slots_.size()), fixed_size_, fixed_size_});
    fixed_size_ += field.kind == FieldKind::real ? real_size : sizeof(u64);
  }

  size_ = fixed_size_;
  for (Slot& slot : slots_) {
    if (slot.is_text()) slot.value_offset = std::exchange(size_, size_ + PERFLET_TEXT_ROOM);
  }
  if (size_ > PERFLET_MAX_PROBE_RECORD) {
    throw Error("the probe has too many arguments that are text")
        .note("there is room for {}", u32{PERFLET_MAX_PROBE_TEXTS});
  }
}

const ProbeRecord::Slot* ProbeRecord::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(slots_, [&](const Slot& slot) { return slot.field.name == name; });
  return found != slots_.end() ? &*found : nullptr;
}

kernel::Tracepoint ProbeRecord::tracepoint(const std::string& name, u32 id) const {
  std::string text = formatted("name: {}\nID: {}\nformat:\n{}\n", name, id, common_fields);
  text += field_line(is_at_return() ? "unsigned long __probe_func" : "unsigned long __probe_ip",
                     address_offset, sizeof(u64));
  if (is_at_return()) {
    text += field_line("unsigned long __probe_ret_ip", return_address_offset, sizeof(u64));
  }
  if (!slots_.empty()) text += field_line("u64 __probe_unread", unread_offset, sizeof(u64));
  for (const Slot& slot : slots_) text += field_line(slot);
  text += formatted("\nprint fmt: {}\n", print_format());
  return {"perf_bpf_probe", text, perfdata::TracepointFormat::parse(text)};
}

std::string ProbeRecord::print_format() const {
  std::string format = is_at_return() ? "(%lx <- %lx)" : "(%lx)";
  std::string values =
      is_at_return() ? "REC->__probe_func, REC->__probe_ret_ip" : "REC->__probe_ip";
  std::string flags;
  for (const Slot& slot : slots_) {
    const std::string& name = slot.field.name;
    format += formatted(" {}={}", name, conversion_for(slot.field.kind));
    values += slot.is_text() ? formatted(", __get_str({})", name) : ", REC->" + name;
    flags += formatted(R"(, {{ {:#x}, " [unread: {}]" }})", u64{1} << slot.index, name);
  }
  if (slots_.empty()) return formatted(R"("{}", {})", format, values);
  return formatted(R"("{}%s", {}, __print_flags(REC->__probe_unread, ""{}))", format, values,
                   flags);
}

perflet_site ProbeRecord::site(u64 period) const {
  perflet_site site{
      .period = period, .fixed_size = fixed_size_, .is_in_kernel = is_in_kernel_ ? 1U : 0U};
  for (const Slot& slot : slots_) {
    if (!slot.is_text()) continue;
    site.dynamic_fields[site.dynamic_field_count++] = {static_cast<u16>(slot.offset),
                                                       static_cast<u16>(slot.value_offset)};
  }
  return site;
}

void ProbeRecord::finish(std::byte* record) const {
  constexpr std::string_view ellipsis = "...";

  for (const Slot& slot : slots_) {
    if (slot.field.kind == FieldKind::real) write_real(record + slot.offset, slot.field.size);
    if (!slot.is_text()) continue;

    const u32 place = load<u32>(record + slot.offset);
    if (place >> 16 != PERFLET_TEXT_ROOM) continue;
    std::byte* terminator = record + (place & 0xffff) + PERFLET_TEXT_ROOM - 1;
    std::ranges::copy(bytes_of(ellipsis), terminator - ellipsis.size());
  }
}

}  // namespace perflet::scriptlet
