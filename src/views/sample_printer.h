#pragma once

#include <array>

#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "stacks/machine.h"
#include "views/script_fields.h"
#include "views/tracepoint_printer.h"

namespace perflet::views {

struct ScriptOptions {
  FieldChoice fields;
  bool shows_nanoseconds = false;
};

// Prints samples as `perf script` does.
class SamplePrinter {
 public:
  SamplePrinter(const perfdata::Header& header, stacks::Machine& machine, ScriptOptions options)
      : header_(header), machine_(machine), options_(options) {}

  void print(u32 event, const perfdata::Sample& sample, TextBuffer& out);

  // The tracepoints that had samples, but no format to print their data with.
  const std::vector<std::string>& undescribed_events() const { return undescribed_; }

 private:
  // The start of a line, which for one thread on one CPU changes once a second.
  struct Opening {
    struct Key {
      const std::byte* name = nullptr;  // Equal names have one address.
      u32 event = 0;
      s32 pid = 0;
      s32 tid = 0;
      s32 cpu = 0;
      u64 second = ~u64{0};

      bool operator==(const Key&) const = default;
    };

    Key key;
    std::string text;
  };

  // What is decided once for each event.
  struct Style {
    Fields fields;
    std::string label;
    bool shows_callchain = false;
    bool names_data_address = false;
    bool has_weight_parts = false;
    const TracepointPrinter* tracepoint = nullptr;
  };

  const Style& style_of(u32 event);
  Style choose_style(const perfdata::Event& event);
  const TracepointPrinter* tracepoint_of(const perfdata::Event& event);

  void print_start(u32 event, const stacks::Thread& thread, const perfdata::Sample& sample,
                   TextBuffer& out);
  void print_memory_access(const Style& style, const stacks::Thread& thread,
                           const perfdata::Sample& sample, TextBuffer& out);
  void print_callchain(Fields fields, const stacks::Thread& thread, perfdata::Words chain,
                       TextBuffer& out) const;

  const perfdata::Header& header_;
  stacks::Machine& machine_;
  ScriptOptions options_;
  std::vector<std::optional<Style>> styles_;
  std::array<Opening, 1024> openings_;
  std::optional<TracepointPrinters> tracepoints_;
  std::vector<std::string> undescribed_;
  size_t name_width_ = 0;
  size_t data_source_width_ = 0;
};

}  // namespace perflet::views
