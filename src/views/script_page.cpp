#include "views/script_page.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"

namespace perflet::views {
namespace {

using Row = ScriptPage::Row;

std::string comm_of(const Row& row) {
  return stacks::name_of({.name = row.comm}, row.tid);
}

void print_id(s32 id, TextBuffer& out) {
  constexpr size_t width = 7;
  const size_t start = out.size();
  out.append_signed(id);
  out.align_right(start, width);
}

// The mode's bits are taken as flags, as perf takes them.
void print_misc(const Row& row, TextBuffer& out) {
  const size_t start = out.size();
  const auto add = [&](u16 bits, char letter) {
    if ((row.misc & bits) == bits) out.append(letter);
  };
  for (u16 mode = PERF_RECORD_MISC_KERNEL; const char letter : std::string_view("KUHGg")) {
    add(mode++, letter);
  }
  if (row.type == PERF_RECORD_MMAP || row.type == PERF_RECORD_MMAP2) {
    add(PERF_RECORD_MISC_MMAP_DATA, 'M');
  }
  if (row.type == PERF_RECORD_COMM) add(PERF_RECORD_MISC_COMM_EXEC, 'E');
  if (row.type == PERF_RECORD_SWITCH || row.type == PERF_RECORD_SWITCH_CPU_WIDE) {
    add(PERF_RECORD_MISC_SWITCH_OUT, 'S');
    add(PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 'p');
  }
  out.align_left(start, 6);
}

void print_seconds(u64 time, TextBuffer& out) {
  out.append_decimal_right(time / nanoseconds_per_second, 5);
  out.append('.');
}

// All that comes before the fraction of the time, or before the time of day.
void make_text_opening(const Row& row, TextBuffer& out) {
  const Fields fields = row.style->fields;
  if (fields.has(Field::comm)) {
    out.append_line(comm_of(row));
    out.align_right(0, row.style->shows_stack ? 0 : 16);
    out.append(' ');
  }
  if (fields.has(Field::pid) && fields.has(Field::tid)) {
    out.append(formatted("{:7}/{:<7} ", row.pid, row.tid));
  } else if (fields.has(Field::pid) || fields.has(Field::tid)) {
    print_id(fields.has(Field::pid) ? row.pid : row.tid, out);
    out.append(' ');
  }
  if (fields.has(Field::cpu)) {
    out.append(row.cpu < 0 ? "[-" : "[");
    out.append_decimal(std::abs(s64{row.cpu}), row.cpu < 0 ? 2 : 3);
    out.append("] ");
  }
  if (fields.has(Field::misc)) print_misc(row, out);
  if (fields.has(Field::time) && !fields.has(Field::tod)) print_seconds(row.time, out);
}

// Here and below, each member ends in a comma, and the last one's is taken back.
void make_json_opening(const Row& row, TextBuffer& out) {
  const Fields fields = row.style->fields;
  out.append('{');
  out.append(row.style->label);
  if (fields.has(Field::comm)) out.append(formatted(R"("comm":{},)", json_string(comm_of(row))));
  if (fields.has(Field::pid)) out.append(formatted(R"("pid":{},)", row.pid));
  if (fields.has(Field::tid)) out.append(formatted(R"("tid":{},)", row.tid));
  if (fields.has(Field::cpu)) out.append(formatted(R"("cpu":{},)", row.cpu));
}

}  // namespace

void PagePrinter::print(const ScriptPage& page, TextBuffer& out) {
  const ScriptPage::Frame* frames = page.frames.data();
  const ScriptPage::Frame* last = frames + page.frames.size();

  // The texts of places lie all over the heap.
  constexpr std::ptrdiff_t lookahead = 16;
  const ScriptPage::Frame* fetched = frames;

  const char* text = page.parts.text().data();
  const auto take = [&](u32 size) {
    return std::string_view(std::exchange(text, text + size), size);
  };

  for (const Row& row : page.rows) {
    const Parts parts{.frames = {std::exchange(frames, frames + row.frame_count), row.frame_count},
                      .raw = bytes_of(take(row.raw_size)),
                      .middle = take(row.middle_size),
                      .tail = take(row.tail_size)};
    for (; fetched < frames + std::min(lookahead, last - frames); ++fetched) {
      if (fetched->text->is_ready.load(std::memory_order_acquire)) {
        __builtin_prefetch(fetched->text->frames.data());
      }
    }
    if (row.style != nullptr) print_opening(row, out);

    if (row.type != PERF_RECORD_SAMPLE) [[unlikely]] {
      out.append(parts.middle);
      continue;
    }
    shortfalls_.add_samples(1);
    if (options_.is_json) {
      print_json(row, parts, out);
    } else {
      print_text(row, parts, out);
    }
  }
}

template <class PrintAddress>
void PagePrinter::print_frames(const EventStyle& style, const Parts& parts,
                               PrintAddress print_address, TextBuffer& out) {
  for (const ScriptPage::Frame& frame : parts.frames) {
    const PlaceTexts::Text& text = style.places->fill(*frame.text);
    if (!text.is_named) shortfalls_.add_unnamed(*text.place, &frame == parts.frames.data());

    std::string_view rest = text.frames;
    for (size_t end = 0;
         text.has_separator && (end = rest.find(PlaceTexts::separator)) != rest.npos;) {
      print_address(frame.address);
      out.append(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    print_address(frame.address);
    out.append(rest);
  }
}

void PagePrinter::print_text(const Row& row, const Parts& parts, TextBuffer& out) {
  const EventStyle& style = *row.style;
  if (style.fields.has(Field::period)) {
    out.append_decimal_right(row.period, 10);
    out.append(' ');
  }
  out.append(style.label);
  if (style.defers_raw_data) style.tracepoint->print(parts.raw, out);
  if (!parts.middle.empty()) out.append(parts.middle);

  if (style.places != nullptr) {
    const char indent = style.shows_stack ? '\t' : ' ';
    if (style.shows_stack) out.append('\n');
    print_frames(
        style, parts,
        [&](u64 address) {
          out.append(indent);
          out.append_address(address);
        },
        out);
  }
  if (!parts.tail.empty()) out.append(parts.tail);
  out.append('\n');
}

void PagePrinter::print_json(const Row& row, const Parts& parts, TextBuffer& out) {
  const EventStyle& style = *row.style;
  const auto add_number = [&](Field field, std::string_view key, u64 value) {
    if (!style.fields.has(field)) return;
    out.append(key);
    out.append_decimal(value);
    out.append(',');
  };
  add_number(Field::time, R"("time":)", row.time);
  add_number(Field::period, R"("period":)", row.period);

  if (style.defers_raw_data) {
    out.append(R"("fields":)");
    style.tracepoint->print_json(parts.raw, out);
    out.append(',');
  }
  out.append(parts.middle);

  if (style.places != nullptr) {
    out.append(R"("stack":[)");
    print_frames(
        style, parts,
        [&](u64 address) {
          out.append(R"({"address":"0x)");
          out.append_hex(address);
        },
        out);
    out.remove_suffix(',');
    out.append("],");
  }
  out.remove_suffix(',');
  out.append("}\n");
}

void PagePrinter::print_opening(const Row& row, TextBuffer& out) {
  const Fields fields = row.style->fields;
  const Opening::Key key{row.style,
                         bytes_of(row.comm).data(),
                         row.time / nanoseconds_per_second,
                         row.pid,
                         row.tid,
                         row.cpu,
                         fields.has(Field::misc) ? u32{row.type} << 16 | row.misc : 0};

  const u64 mixed =
      reinterpret_cast<uintptr_t>(row.style) + (u64{static_cast<u32>(row.tid)} << 32) + row.cpu;
  Opening& opening = openings_[Hash()(mixed) % openings_.size()];
  if (opening.key != key) [[unlikely]] {
    opening.key = key;
    opening.text.clear();
    (options_.is_json ? make_json_opening : make_text_opening)(row, opening.text);
  }
  out.append(opening.text.text());
  if (options_.is_json) return;

  if (fields.has(Field::tod)) [[unlikely]] {
    print_time_of_day(row.time, out);
    if (fields.has(Field::time)) print_seconds(row.time, out);
  }
  if (fields.has(Field::time)) {
    print_fraction(row.time, out);
    out.append(": ");
  }
}

void PagePrinter::print_time_of_day(u64 time, TextBuffer& out) const {
  const u64 wall_time = clock_->wall_nanoseconds + time - clock_->clock_nanoseconds;
  out.append(local_time(static_cast<time_t>(wall_time / nanoseconds_per_second), "%F %T."));
  print_fraction(wall_time, out);
  out.append(' ');
}

void PagePrinter::print_fraction(u64 time, TextBuffer& out) const {
  const u64 fraction = time % nanoseconds_per_second;
  if (options_.shows_nanoseconds) {
    out.append_decimal(fraction, 9);
  } else {
    out.append_decimal(fraction / 1000, 6);
  }
}

}  // namespace perflet::views
