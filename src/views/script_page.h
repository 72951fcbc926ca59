#pragma once

#include "base/text_buffer.h"
#include "perfdata/features.h"
#include "views/place_text.h"
#include "views/script.h"
#include "views/tracepoint_printer.h"

namespace perflet::views {

// What is decided once for each event.
struct EventStyle {
  Fields fields;

  // The event's name, ready to print.
  std::string label;

  bool shows_stack = false;
  bool has_details = false;

  // Null unless its addresses, or its raw data, are printed.
  PlaceTexts* places = nullptr;
  const TracepointPrinter* tracepoint = nullptr;

  // Whether the raw data is left to the thread that prints the page.
  bool defers_raw_data = false;
};

// Samples with all that depends on the state of the machine looked up, so that any thread can
// print them at any time.
struct ScriptPage {
  struct Row {
    // Null for a record that has no thread or time.
    const EventStyle* style = nullptr;
    std::string_view comm;
    u64 time = 0;
    u64 period = 0;
    s32 pid = 0;
    s32 tid = 0;
    s32 cpu = 0;
    u16 misc = 0;
    u16 type = PERF_RECORD_SAMPLE;
    u32 frame_count = 0;

    // Of the next three parts of `parts`: the raw data, and the text before and after the stack.
    u32 raw_size = 0;
    u32 middle_size = 0;
    u32 tail_size = 0;
  };

  struct Frame {
    u64 address = 0;
    PlaceTexts::Text* text = nullptr;
  };

  // The text of this many lines still fits in the second-level cache.
  bool is_full() const { return rows.size() + frames.size() >= 4096; }

  void clear() {
    rows.clear();
    frames.clear();
    parts.clear();
  }

  std::vector<Row> rows;
  std::vector<Frame> frames;
  TextBuffer parts;
};

// Prints pages as `perf script` does, or as JSON.
class PagePrinter {
 public:
  PagePrinter(const ScriptOptions& options, const std::optional<perfdata::ClockData>& clock)
      : options_(options), clock_(clock) {}

  void print(const ScriptPage& page, TextBuffer& out);

  // Of all the pages that it has printed.
  const stacks::Shortfalls& shortfalls() const { return shortfalls_; }

 private:
  using Row = ScriptPage::Row;

  struct Parts {
    std::span<const ScriptPage::Frame> frames;
    Bytes raw;
    std::string_view middle;
    std::string_view tail;
  };

  // The start of a line, which for one thread on one CPU changes once a second.
  struct Opening {
    struct Key {
      const EventStyle* style = nullptr;
      const void* comm = nullptr;  // Equal names have one address.
      u64 second = 0;
      s32 pid = 0;
      s32 tid = 0;
      s32 cpu = 0;
      u32 kind = 0;

      bool operator==(const Key&) const = default;
    };

    Key key;
    TextBuffer text;
  };

  void print_text(const Row& row, const Parts& parts, TextBuffer& out);
  void print_json(const Row& row, const Parts& parts, TextBuffer& out);
  void print_opening(const Row& row, TextBuffer& out);
  void print_time_of_day(u64 time, TextBuffer& out) const;
  void print_fraction(u64 time, TextBuffer& out) const;

  template <class PrintAddress>
  void print_frames(const EventStyle& style, const Parts& parts, PrintAddress print_address,
                    TextBuffer& out);

  const ScriptOptions& options_;
  const std::optional<perfdata::ClockData>& clock_;
  std::array<Opening, 128> openings_;
  stacks::Shortfalls shortfalls_;
};

}  // namespace perflet::views
