#include "views/library_format.h"

#include <algorithm>
#include <limits>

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

}  // namespace

std::optional<LibraryFormat> LibraryFormat::prepare(tep_event& event) {
  // Its arguments are packed in the data, as a format that the data points to describes them.
  if ((event.flags & TEP_EVENT_FL_ISBPRINT) != 0) return std::nullopt;

  LibraryFormat format(event);
  for (const tep_print_arg* it = event.print_fmt.args; it != nullptr; it = it->next) {
    if (!format.add_checks(it)) return std::nullopt;
  }
  return format;
}

bool LibraryFormat::print(Bytes raw, TextBuffer& out) const {
  for (const Check& check : checks_) {
    const u64 value = check.value.evaluate(raw);
    if (value < check.lowest || value > check.highest) return false;
  }

  thread_local Workspace workspace;
  out.append_escaped(workspace.print(*event_, raw));
  return true;
}

bool LibraryFormat::add_checks(const tep_print_arg* argument) {
  if (argument == nullptr) return true;

  switch (argument->type) {
    case TEP_PRINT_OP: {
      const auto& [spelling, priority, left, right] = argument->op;
      const std::string_view op = spelling;
      if ((op == "/" || op == "%") && !add_check(right, 1, ~u64{0})) return false;
      if (op == "[" && !add_check(right, 0, longest_array)) return false;
      return add_checks(left) && add_checks(right);
    }
    case TEP_PRINT_TYPE:
      return add_checks(argument->typecast.item);
    case TEP_PRINT_FLAGS:
      return add_checks(argument->flags.field);
    case TEP_PRINT_SYMBOL:
      return add_checks(argument->symbol.field);
    case TEP_PRINT_HEX:
    case TEP_PRINT_HEX_STR:
      return add_checks(argument->hex.size) && add_check(argument->hex.size, 0, longest_array);
    case TEP_PRINT_INT_ARRAY: {
      const auto& [field, count, element_size] = argument->int_array;
      return add_checks(count) && add_check(count, 0, longest_array) && add_checks(element_size) &&
             add_check(element_size, 1, sizeof(u64));
    }
    default:
      return true;
  }
}

bool LibraryFormat::add_check(const tep_print_arg* argument, u64 lowest, u64 highest) {
  auto value = TraceNumber::compile(*event_, argument);
  if (value) checks_.push_back({std::move(*value), lowest, highest});
  return value.has_value();
}

}  // namespace perflet::views
