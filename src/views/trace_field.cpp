#include "views/trace_field.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "views/traceevent.h"

namespace perflet::views {
namespace {

bool is_readable(std::string_view text) {
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = utf8_length(text);
    const bool is_space = text[0] >= '\t' && text[0] <= '\r';
    if (length == 0 || (length == 1 && !is_printable(text[0]) && !is_space)) return false;
  }
  return true;
}

}  // namespace

TraceField::TraceField(const tep_format_field& field)
    : offset_(field.offset),
      size_(field.size),
      element_size_(field.elementsize),
      flags_(field.flags),
      is_text_(field.type != nullptr && std::string_view(field.type).contains("char")),
      order_(tep_is_file_bigendian(field.event->tep) ? ByteOrder::big : ByteOrder::little) {}

u64 TraceField::element(Bytes raw, u64 index) const {
  const Bytes bytes = array(raw);
  if (element_size_ == 0 || index >= bytes.size() / element_size_) return 0;
  return load_sized(&bytes[index * element_size_], element_size_, order_);
}

Bytes TraceField::array(Bytes raw) const {
  // A field of no size is a flexible array member.
  if (size_ == 0) return raw.subspan(offset_);
  if (!is(TEP_FIELD_IS_DYNAMIC)) return raw.subspan(offset_, size_);

  const u64 location = number(raw);
  const size_t start = (location & 0xffff) + (is(TEP_FIELD_IS_RELATIVE) ? end() : 0);
  const Bytes rest = raw.subspan(std::min(start, raw.size()));
  return rest.first(std::min<size_t>(location >> 16 & 0xffff, rest.size()));
}

bool TraceField::has_whole_array(Bytes raw) const {
  return array(raw).size() == (number(raw) >> 16 & 0xffff) && (number(raw) & 0xffff) <= raw.size();
}

std::string_view TraceField::text(Bytes raw) const {
  const std::string_view whole = text_of(array(raw));
  return whole.substr(0, whole.find('\0'));
}

void TraceField::print(Bytes raw, TextBuffer& out) const {
  if (is(TEP_FIELD_IS_ARRAY)) return print_array(raw, out);

  const u64 value = number(raw);
  if (is(TEP_FIELD_IS_POINTER) ||
      (is(TEP_FIELD_IS_LONG) && (!is_signed() || size_ == sizeof(u32)))) {
    out.append("0x");
    out.append_hex(value);
  } else if (is_signed()) {
    const size_t start = out.size();
    out.append_signed(this->value(raw));
    if (size_ == sizeof(s16)) out.align_right(start, 2);
  } else {
    out.append_decimal(value);
  }
}

bool TraceField::is_number() const {
  return !is(TEP_FIELD_IS_ARRAY);
}

bool TraceField::is_signed() const {
  return is(TEP_FIELD_IS_SIGNED);
}

s64 TraceField::value(Bytes raw) const {
  const u64 bits = number(raw);
  return is_signed() && bits != 0 ? sign_extend(bits, size_) : static_cast<s64>(bits);
}

void TraceField::print_json(Bytes raw, TextBuffer& out) const {
  const auto print_number = [&](u64 bits, size_t size) {
    if (is(TEP_FIELD_IS_POINTER)) {
      out.append("\"0x");
      out.append_hex(bits);
      out.append('"');
    } else if (is_signed() && bits != 0) {
      out.append_signed(sign_extend(bits, size));
    } else {
      out.append_decimal(bits);
    }
  };
  if (is_number()) return print_number(number(raw), size_);
  if (is(TEP_FIELD_IS_STRING) && is_text_) return out.append(json_string(text(raw)));

  const size_t size =
      std::has_single_bit(element_size_) && element_size_ <= sizeof(u64) ? element_size_ : 1;
  out.append('[');
  for (Bytes rest = array(raw); rest.size() >= size; rest = rest.subspan(size)) {
    print_number(load_sized(rest.data(), size, order_), size);
    out.append(',');
  }
  out.remove_suffix(',');
  out.append(']');
}

void TraceField::print_array(Bytes raw, TextBuffer& out) const {
  if (is(TEP_FIELD_IS_STRING) && is_readable(text(raw))) {
    return out.append_escaped(text(raw));
  }

  out.append("ARRAY[");
  for (std::string_view separator; const std::byte byte : array(raw)) {
    out.append(std::exchange(separator, ", "));
    out.append_hex(std::to_integer<u8>(byte), 2);
  }
  out.append(']');
}

}  // namespace perflet::views
