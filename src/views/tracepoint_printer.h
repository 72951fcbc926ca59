#pragma once

#include <map>

#include "perfdata/features.h"
#include "views/compiled_format.h"
#include "views/library_format.h"

struct tep_handle;
struct tep_plugin_list;

namespace perflet::views {

// Prints the raw data of one tracepoint, in the fastest way that its format allows: compiled,
// through libtraceevent, or as a list of fields if the library cannot parse the format.
class TracepointPrinter {
 public:
  explicit TracepointPrinter(tep_event& event);

  // Fields that `raw` is too short for read as zeros.
  void print(Bytes raw, TextBuffer& out) const;

  bool is_compiled() const { return compiled_.has_value(); }

 private:
  struct NamedField {
    std::string label;
    TraceField field;
  };

  size_t fields_end_ = 0;
  std::vector<NamedField> fields_;
  std::optional<CompiledFormat> compiled_;
  std::optional<LibraryFormat> by_library_;
};

// The tracepoint formats of a recording, each parsed when it is first needed.
class TracepointPrinters {
 public:
  TracepointPrinters(perfdata::TracingData data, ByteOrder order);
  TracepointPrinters(const TracepointPrinters&) = delete;
  TracepointPrinters& operator=(const TracepointPrinters&) = delete;
  ~TracepointPrinters();

  // Null if there is no usable format with that id.
  const TracepointPrinter* find(u64 id);

 private:
  struct Format {
    std::string system;
    std::string text;
    std::optional<TracepointPrinter> printer;
  };

  std::map<u64, Format> formats_;
  tep_handle* library_;
  tep_plugin_list* plugins_;
};

}  // namespace perflet::views
