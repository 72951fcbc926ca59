#include "views/place_text.h"

#include <memory>

#include "base/format.h"
#include "base/text.h"
#include "base/text_buffer.h"

namespace perflet::views {
namespace {

using stacks::Description;
using stacks::Place;

// One frame of a place.
struct Subject {
  const Place& place;
  const Description& description;
  const Description::Frame& function;
  const Description::Frame& source;
  bool is_inlined;
};

void print_module(Fields fields, const Place& place, TextBuffer& out) {
  out.append(" (");
  out.append_line(place.origin != nullptr ? place.origin->name : std::string_view("[unknown]"));
  if (fields.has(Field::dsoff) && place.origin != nullptr && !place.origin->is_in_kernel() &&
      place.origin->kind != stacks::Origin::Kind::perf_map) {
    out.append("+0x");
    out.append_hex(place.offset);
  }
  out.append(')');
}

void print_text(const PlaceFormat& format, const Subject& it, TextBuffer& out) {
  const Fields fields = format.fields;
  if (fields.has(Field::sym) && it.function.function.empty()) {
    out.append(it.place.is_cut ? " [truncated]" : " [unknown]");
  } else if (fields.has(Field::sym)) {
    out.append(' ');
    out.append_line(it.function.function);
    if (fields.has(Field::symoff) && it.description.symbol_start) {
      out.append("+0x");
      out.append_hex(it.place.offset - *it.description.symbol_start);
    }
  }

  if (fields.has(Field::dso) && !it.is_inlined) print_module(fields, it.place, out);
  if (fields.has(Field::srcline) && it.place.origin != nullptr) {
    out.append("\n  ");
    out.append_line(source_line_text(it.place, it.source, format.shows_source_paths));
  }
  if (it.is_inlined) out.append(" (inlined)");
  if (format.is_in_stack) out.append('\n');
}

// It follows the address, whose string is still open.
void print_json(const PlaceFormat& format, const Subject& it, TextBuffer& out) {
  const auto add_text = [&](std::string_view key, std::string_view text) {
    if (!text.empty()) out.append(formatted(R"(,"{}":{})", key, json_string(text)));
  };

  out.append('"');
  add_text("symbol", it.function.function);
  if (it.description.symbol_start && !it.is_inlined) {
    out.append(formatted(R"(,"offset":{})", it.place.offset - *it.description.symbol_start));
  }
  if (it.place.origin != nullptr) add_text("dso", it.place.origin->name);
  if (format.fields.has(Field::srcline) && !it.source.file.empty()) {
    add_text("file", it.source.file);
    out.append(formatted(R"(,"line":{})", it.source.line));
  }
  if (it.is_inlined) out.append(R"(,"inlined":true)");
  if (it.place.is_cut) out.append(R"(,"truncated":true)");
  out.append("},");
}

}  // namespace

void PlaceTexts::add_slot() {
  if (count_ % block_size == 0) blocks_.push_back(std::make_unique<std::array<Text, block_size>>());
  (*blocks_.back())[count_ % block_size].place = &stream_.places()[count_];
  ++count_;
}

void PlaceTexts::make(Text& slot) {
  const Place& place = *slot.place;
  const Description description = stream_.describe(place);
  const std::vector<Description::Frame>& frames = description.frames;
  const auto print = format_.is_json ? print_json : print_text;

  thread_local TextBuffer out;
  out.clear();
  const bool shows_all = format_.is_in_stack && place.shows_inlined_calls;
  for (const Description::Frame& frame :
       std::span(frames).first(shows_all ? frames.size() - 1 : 0)) {
    print(format_, {place, description, frame, frame, true}, out);
    out.append(separator);
  }
  const bool has_separator = out.size() != 0;
  print(format_,
        {place, description, frames.back(), shows_all ? frames.back() : frames.front(), false},
        out);

  const std::scoped_lock lock(publishing_);
  if (slot.is_ready.load(std::memory_order_relaxed)) return;
  slot.is_named = place.is_cut || !frames.back().function.empty();
  slot.has_separator = has_separator;
  slot.frames = out.text();
  slot.is_ready.store(true, std::memory_order_release);
}

std::string source_line_text(const Place& place, const Description::Frame& frame, bool shows_path) {
  if (!frame.file.empty()) {
    return formatted("{}:{}", shows_path ? frame.file : file_name_in(frame.file), frame.line);
  }
  if (place.origin == nullptr) return "??:0";
  const u64 address = place.origin->has_own_offsets()
                          ? place.module->link_address(place.offset).value_or(place.offset)
                          : place.offset;
  return formatted("{}[{:x}]", file_name_in(place.origin->name), address);
}

}  // namespace perflet::views
