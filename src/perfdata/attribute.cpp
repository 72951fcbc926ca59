#include "perfdata/attribute.h"

#include <algorithm>

namespace perflet::perfdata {
namespace {

constexpr size_t known_length = sizeof(perf_event_attr);

std::byte reverse_bits(std::byte bits) {
  std::byte reversed{};
  for (int i = 0; i < 8; ++i) reversed |= (bits >> i & std::byte{1}) << (7 - i);
  return reversed;
}

size_t field_width_at(size_t offset) {
  switch (offset) {
    case offsetof(perf_event_attr, sample_max_stack):
    case offsetof(perf_event_attr, sample_max_stack) + sizeof(u16):
      return sizeof(u16);
    case offsetof(perf_event_attr, type):
    case offsetof(perf_event_attr, size):
    case offsetof(perf_event_attr, wakeup_events):
    case offsetof(perf_event_attr, bp_type):
    case offsetof(perf_event_attr, sample_stack_user):
    case offsetof(perf_event_attr, clockid):
    case offsetof(perf_event_attr, aux_watermark):
    case offsetof(perf_event_attr, aux_sample_size):
    case offsetof(perf_event_attr, aux_sample_size) + sizeof(u32):
      return sizeof(u32);
    default:
      return sizeof(u64);
  }
}

void swap_fields(MutableBytes bytes) {
  for (size_t at = 0; at + field_width_at(at) <= bytes.size(); at += field_width_at(at)) {
    const MutableBytes field = bytes.subspan(at, field_width_at(at));
    if (at == flags_offset) {
      // Bit-fields fill the same bytes in either order, but each from the opposite end.
      std::ranges::transform(field, field.begin(), reverse_bits);
    } else {
      std::ranges::reverse(field);
    }
  }
}

Buffer native_bytes(const Attribute& attribute) {
  Buffer bytes(known_length + attribute.tail.size());
  store<perf_event_attr>(bytes.data(), attribute);
  std::ranges::copy(attribute.tail, bytes.begin() + known_length);
  return bytes;
}

}  // namespace

Attribute Attribute::decode(Bytes bytes, ByteOrder order) {
  Buffer native(std::max(bytes.size(), known_length));
  std::ranges::copy(bytes, native.begin());
  if (order != ByteOrder::native) swap_fields(native);

  Attribute attribute = load<perf_event_attr>(native.data());
  attribute.tail.assign(native.begin() + known_length, native.end());
  return attribute;
}

void Attribute::encode(ByteWriter& out, size_t length) const {
  Buffer bytes = native_bytes(*this);
  store(&bytes[offsetof(perf_event_attr, size)], static_cast<u32>(length));
  bytes.resize(length);
  if (out.order() != ByteOrder::native) swap_fields(bytes);
  out.write_bytes(bytes);
}

size_t Attribute::shortest_length() const {
  const Buffer bytes = native_bytes(*this);
  size_t length = bytes.size();
  while (length > PERF_ATTR_SIZE_VER0 && bytes[length - 1] == std::byte{0}) --length;

  // The kernel has grown the attribute a word at a time, except for one step of two.
  length = round_up(length, sizeof(u64));
  return length > PERF_ATTR_SIZE_VER2 ? std::max<size_t>(length, PERF_ATTR_SIZE_VER3) : length;
}

}  // namespace perflet::perfdata
