#include "scriptlet/record_shape.h"

#include <algorithm>

#include "base/error.h"

namespace perflet::scriptlet {
namespace {

using perfdata::TracepointField;
using perfdata::TracepointFormat;
using Storage = TracepointField::Storage;

// Writes text as the kernel does, and returns its size with the NUL.
size_t write_text(std::string_view text, char* out) {
  text = text.substr(0, text.find('\0'));
  const std::string_view ending = text.size() > PERFLET_USER_ARGUMENT_SIZE ? "..." : "";
  text = text.substr(0, PERFLET_USER_ARGUMENT_SIZE);

  // The kernel's isprint() is Latin-1's.
  char* end = std::ranges::transform(text, out, [](char letter) {
                const u8 code = letter;
                return code < ' ' || (code >= 0x7f && code < 0xa0) ? '.' : letter;
              }).out;
  end = std::ranges::copy(ending, end).out;
  *end++ = '\0';
  return end - out;
}

size_t write_argument(const perflet_user_copy& copy, bool is_text, std::byte* out) {
  auto* letters = reinterpret_cast<char*>(out);
  if (copy.size < 0 && is_text) return write_text("(fault)", letters);
  if (copy.size <= 0) return 0;

  const std::string_view bytes(copy.bytes, std::min<size_t>(copy.size, sizeof copy.bytes));
  return is_text ? write_text(bytes, letters) : bytes.copy(letters, PERFLET_USER_ARGUMENT_SIZE);
}

}  // namespace

RecordShape::RecordShape(const kernel::Tracepoint& tracepoint, u64 period)
    : site_{.period = period},
      type_(tracepoint.format.id),
      is_system_call_(tracepoint.system == "syscalls") {
  for (const TracepointField& field : tracepoint.format.fields) {
    site_.fixed_size = std::max(site_.fixed_size, field.offset + field.size);
    if (field.storage == Storage::in_place) continue;

    if (is_system_call_) {
      add_user_argument(tracepoint.format, field);
    } else if (site_.dynamic_field_count < PERFLET_MAX_DYNAMIC_FIELDS) {
      const u32 base = field.storage == Storage::rel_loc ? field.offset + field.size : 0;
      site_.dynamic_fields[site_.dynamic_field_count++] = {static_cast<u16>(field.offset),
                                                           static_cast<u16>(base)};
    } else {
      throw Error("{} has too many fields of variable size for a scriptlet", tracepoint.name());
    }
  }

  // These tracepoints count nanoseconds rather than hits.
  if (tracepoint.name().starts_with("sched:sched_stat_") && period == 1) {
    for (const char* name : {"runtime", "delay"}) {
      if (const auto* field = tracepoint.format.field(name)) weight_offset_ = field->offset;
    }
  }
}

RecordShape::RecordShape(const ProbeRecord& probe, const kernel::Tracepoint& tracepoint, u64 period)
    : site_(probe.site(period)),
      type_(tracepoint.format.id),
      probe_(&probe),
      duration_(probe.duration()) {}

std::optional<u64> RecordShape::user_address(const perflet_kept& kept,
                                             const std::byte* record) const {
  if (is_system_call_) return kept.user_address;
  if (probe_ == nullptr || probe_->is_in_kernel()) return std::nullopt;
  return load<u64>(record + ProbeRecord::address_offset);
}

std::optional<u64> RecordShape::duration_of(const std::byte* record) const {
  const u64 duration = duration_ != nullptr ? load<u64>(record + duration_->offset) : 0;
  return duration != 0 ? std::optional(duration) : std::nullopt;
}

// Since Linux 6.19 a system call's record has a field `__x_val` with what its argument `x` points
// to. BPF is not shown those, so perflet's program reads the same memory itself.
void RecordShape::add_user_argument(const TracepointFormat& format, const TracepointField& field) {
  const auto pointer = std::ranges::find_if(format.fields, [&](const TracepointField& other) {
    return field.name == "__" + other.name + "_val";
  });
  if (pointer == format.fields.end() || user_arguments_.size() == PERFLET_MAX_USER_ARGUMENTS) {
    throw Error("a scriptlet cannot reproduce the field `{}` of {}", field.name, format.name);
  }

  const TracepointField& next = *std::next(pointer);
  const bool is_text = !format.print_format.contains("__print_dynamic_array(" + field.name);
  const bool has_length = !is_text || next.name == "len";
  user_arguments_.push_back({field.offset, is_text});
  site_.user_arguments[site_.user_argument_count++] = {
      .pointer_offset = static_cast<u16>(pointer->offset),
      .length_offset = static_cast<u16>(has_length ? next.offset : 0)};
}

size_t RecordShape::restore(Bytes copy, size_t record_size, std::byte* out) const {
  std::memmove(out, copy.data(), record_size);
  store(out, type_);
  if (probe_ != nullptr) probe_->finish(out);

  size_t size = record_size;
  const std::byte* next = copy.data() + record_size;
  for (const UserArgument& argument : user_arguments_) {
    const size_t length =
        write_argument(load<perflet_user_copy>(next), argument.is_text, out + size);
    store<u32>(out + argument.field_offset, length << 16 | size);
    size += length;
    next += sizeof(perflet_user_copy);
  }
  return size;
}

}  // namespace perflet::scriptlet
