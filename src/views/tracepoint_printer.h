#pragma once

#include <map>

#include "perfdata/features.h"
#include "perfdata/tracepoint_format.h"
#include "views/compiled_format.h"
#include "views/library_format.h"

struct tep_handle;
struct tep_plugin_list;

namespace perflet::views {

// Prints the raw data of one tracepoint, in the fastest way that its format allows: compiled,
// through libtraceevent, or as a list of fields if the library cannot parse the format.
class TracepointPrinter {
 public:
  TracepointPrinter(tep_event& event, const CodeNamer& namer);

  // Fields that `raw` is too short for read as zeros.
  void print(Bytes raw, TextBuffer& out) const;

  // An object with a member for each field.
  void print_json(Bytes raw, TextBuffer& out) const;

  bool is_compiled() const { return compiled_.has_value(); }

  // If not, `print` uses the library or the namer, which are for one thread only.
  bool suits_any_thread() const { return compiled_ ? !compiled_->names_code() : !by_library_; }

  // Null if there is none of that name.
  const TraceField* field(std::string_view name) const;
  std::vector<std::string> field_names() const;

  // `raw`, or a copy in `room` with zeros for the fields that it is too short for.
  Bytes completed(Bytes raw, Buffer& room) const;

 private:
  struct NamedField {
    std::string name;
    std::string label;
    std::string json_key;
    TraceField field;
  };

  std::reference_wrapper<const CodeNamer> namer_;
  size_t fields_end_ = 0;
  std::vector<NamedField> fields_;
  std::optional<CompiledFormat> compiled_;
  std::optional<LibraryFormat> by_library_;
};

// The tracepoint formats of a recording, each parsed when it is first needed.
class TracepointPrinters {
 public:
  TracepointPrinters(const perfdata::TracingData& data, ByteOrder order, CodeNamer namer = {});
  TracepointPrinters(const TracepointPrinters&) = delete;
  TracepointPrinters& operator=(const TracepointPrinters&) = delete;
  ~TracepointPrinters();

  // Null if there is no usable format with that id.
  const TracepointPrinter* find(u64 id);

 private:
  struct Format {
    std::string system;
    perfdata::TracepointFormat description;
    std::optional<TracepointPrinter> printer;
  };

  tep_event* parse(const Format& format);
  static char* resolve(void* self, unsigned long long* address, char** module);

  CodeNamer namer_;
  std::string resolved_;
  std::map<u64, Format> formats_;
  tep_handle* library_;
  tep_plugin_list* plugins_;
};

}  // namespace perflet::views
