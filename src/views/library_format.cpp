#include "views/library_format.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "views/traceevent.h"

namespace perflet::views {
namespace {

// No record is longer, so no array in one has more elements or starts further in.
constexpr u64 longest_array = std::numeric_limits<u16>::max();

// A relative offset adds two such distances, and an element is up to a word.
constexpr size_t reach = (2 + sizeof(u64)) * (longest_array + 1);

class Workspace {
 public:
  Workspace() { trace_seq_init(&text_); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { trace_seq_destroy(&text_); }

  std::string_view print(tep_event& event, Bytes raw) {
    // The library finds the format by the id that the data starts with.
    std::ranges::copy(raw, data_.begin());
    const ByteOrder order = tep_is_file_bigendian(event.tep) ? ByteOrder::big : ByteOrder::little;
    store(data_.data(), in_order(static_cast<u16>(event.id), order));

    tep_record record{.size = static_cast<int>(raw.size()), .data = data_.data()};
    trace_seq_reset(&text_);
    tep_print_event(event.tep, &text_, &record, "%s", TEP_PRINT_INFO);
    std::fill_n(data_.begin(), raw.size(), std::byte{0});
    return {text_.buffer, text_.len};
  }

 private:
  Buffer data_ = Buffer(reach);
  trace_seq text_{};
};

bool is_array(const tep_print_arg* argument) {
  return argument != nullptr &&
         (argument->type == TEP_PRINT_FIELD || argument->type == TEP_PRINT_DYNAMIC_ARRAY);
}

bool is_location(const tep_format_field* field) {
  return field != nullptr && (field->flags & TEP_FIELD_IS_DYNAMIC) != 0 &&
         field->size == sizeof(u32);
}

// Whether the library is sure to compute what TraceNumber does. It indexes beyond an array's end,
// and its copy of the data starts with another id.
bool is_predictable(const tep_print_arg* argument) {
  if (argument == nullptr) return false;
  switch (argument->type) {
    case TEP_PRINT_OP:
      return argument->op.op != std::string_view("[") && is_predictable(argument->op.left) &&
             is_predictable(argument->op.right);
    case TEP_PRINT_TYPE:
      return is_predictable(argument->typecast.item);
    case TEP_PRINT_FIELD:
      return argument->field.name != std::string_view("common_type");
    default:
      return true;
  }
}

// Takes a width or a precision. Returns whether that is an argument, or nothing if it is too great.
std::optional<bool> consume_width(std::string_view& format) {
  constexpr size_t most_digits = 4;
  if (remove_prefix(format, "*")) return true;
  const size_t digits = std::min(format.find_first_not_of("0123456789"), format.size());
  format.remove_prefix(digits);
  return digits <= most_digits ? std::optional(false) : std::nullopt;
}

struct Specifier {
  // Takes what follows a `%`. Nothing unless it is fit to be passed on to printf.
  static std::optional<Specifier> consume(std::string_view& format) {
    format.remove_prefix(std::min(format.find_first_not_of("#-0"), format.size()));
    const std::optional<bool> width = consume_width(format);
    const std::optional<bool> precision =
        remove_prefix(format, ".") ? consume_width(format) : false;
    const size_t sizes = format.find_first_not_of("hlLzZ");
    if (!width || !precision || (*width && *precision) || sizes > 2) return std::nullopt;

    const char letter = format[sizes];
    format.remove_prefix(sizes + 1);
    if (std::string_view("#-.*0123456789").contains(letter) || (letter == 's' && sizes != 0)) {
      return std::nullopt;
    }
    return Specifier{*width || *precision, std::string_view("diuxXosp").contains(letter)};
  }

  bool takes_width = false;

  // Versions of the library differ in whether any other takes an argument.
  bool is_common = false;
};

// Goes to just after the next `%` that starts a conversion.
bool find_conversion(std::string_view& format) {
  while (!format.empty()) {
    const bool is_pair = format.starts_with('\\') || format.starts_with("%%");
    if (!is_pair && remove_prefix(format, "%")) return true;
    format.remove_prefix(std::min<size_t>(is_pair ? 2 : 1, format.size()));
  }
  return false;
}

}  // namespace

std::optional<LibraryFormat> LibraryFormat::prepare(tep_event& event) {
  // Its arguments are packed in the data, as a format that the data points to describes them.
  if ((event.flags & TEP_EVENT_FL_ISBPRINT) != 0) return std::nullopt;

  LibraryFormat format(event);
  if (!format.check_widths() || !format.add_list_checks(event.print_fmt.args)) return std::nullopt;
  for (const tep_format_field* it = event.format.fields; it != nullptr; it = it->next) {
    if (is_location(it)) format.locations_.emplace_back(*it);
  }
  return format;
}

bool LibraryFormat::print(Bytes raw, TextBuffer& out) const {
  for (const Check& check : checks_) {
    const u64 value = check.value.evaluate(raw);
    if (value < check.lowest || value > check.highest) return false;
  }
  const auto is_whole = [&](const TraceField& field) { return field.has_whole_array(raw); };
  const auto is_empty = [&](const TraceField& field) { return field.array(raw).empty(); };
  if (!std::ranges::all_of(locations_, is_whole) || std::ranges::any_of(cpu_masks_, is_empty)) {
    return false;
  }

  thread_local Workspace workspace;
  out.append_escaped(workspace.print(*event_, raw));
  return true;
}

bool LibraryFormat::check_widths() {
  std::string_view format = event_->print_fmt.format != nullptr ? event_->print_fmt.format : "";
  const tep_print_arg* argument = event_->print_fmt.args;
  const auto take = [&] {
    return argument != nullptr ? std::exchange(argument, argument->next) : nullptr;
  };
  for (bool is_in_step = true; find_conversion(format); take()) {
    const auto conversion = Specifier::consume(format);
    if (!conversion) return false;
    if (conversion->takes_width && !(is_in_step && add_check(take(), 0, longest_array))) {
      return false;
    }
    is_in_step &= conversion->is_common;
  }
  return true;
}

bool LibraryFormat::check_operator(const tep_print_arg& argument) {
  const auto& [spelling, priority, left, right] = argument.op;
  const std::string_view op = spelling;
  if ((op == "/" || op == "%") && !add_check(right, 1, ~u64{0})) return false;
  if (op == "[" && !add_check(right, 0, longest_array)) return false;
  return add_checks(left) && add_checks(right);
}

bool LibraryFormat::add_list_checks(const tep_print_arg* first) {
  for (const tep_print_arg* it = first; it != nullptr; it = it->next) {
    if (!add_checks(it)) return false;
  }
  return true;
}

bool LibraryFormat::add_checks(const tep_print_arg* argument) {
  if (argument == nullptr) return true;

  switch (argument->type) {
    case TEP_PRINT_OP:
      return check_operator(*argument);
    case TEP_PRINT_FUNC:
      return add_list_checks(argument->func.args);
    case TEP_PRINT_BITMASK:
      return is_location(tep_find_field(event_, argument->bitmask.bitmask));
    case TEP_PRINT_CPUMASK: {
      const tep_format_field* field = tep_find_field(event_, argument->bitmask.bitmask);
      if (is_location(field)) cpu_masks_.emplace_back(*field);
      return is_location(field);
    }
    case TEP_PRINT_DYNAMIC_ARRAY_LEN: {
      // For a relative one, the library writes through a null pointer.
      const tep_format_field* field = argument->dynarray.field;
      return is_location(field) && (field->flags & TEP_FIELD_IS_RELATIVE) == 0;
    }
    case TEP_PRINT_TYPE:
      return add_checks(argument->typecast.item);
    case TEP_PRINT_FLAGS:
      return add_checks(argument->flags.field);
    case TEP_PRINT_SYMBOL:
      return add_checks(argument->symbol.field);
    case TEP_PRINT_HEX:
    case TEP_PRINT_HEX_STR:
      return is_array(argument->hex.field) && add_checks(argument->hex.size) &&
             add_check(argument->hex.size, 0, longest_array);
    case TEP_PRINT_INT_ARRAY: {
      const auto& [field, count, element_size] = argument->int_array;
      return is_array(field) && add_checks(count) && add_check(count, 0, longest_array) &&
             add_checks(element_size) && add_check(element_size, 1, sizeof(u64));
    }
    default:
      return true;
  }
}

bool LibraryFormat::add_check(const tep_print_arg* argument, u64 lowest, u64 highest) {
  auto value = is_predictable(argument) ? TraceNumber::compile(*event_, argument) : std::nullopt;
  if (value) checks_.push_back({std::move(*value), lowest, highest});
  return value.has_value();
}

}  // namespace perflet::views
