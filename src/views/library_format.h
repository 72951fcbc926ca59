#pragma once

#include "views/trace_expression.h"

namespace perflet::views {

// Has libtraceevent print a tracepoint: slowly, but in any form that it or its plugins know.
//
// The library trusts the data. It divides by what it finds there and follows its lengths, so
// those values are checked first, and it is given a copy with zeros far beyond the end.
class LibraryFormat {
 public:
  // Nothing if there is no way to check the data. `event` must outlive the result.
  static std::optional<LibraryFormat> prepare(tep_event& event);

  // `raw` reaches the end of the event's last field. Returns false, having printed nothing, if
  // the data is not safe to give to the library.
  bool print(Bytes raw, TextBuffer& out) const;

 private:
  struct Check {
    TraceNumber value;
    u64 lowest;
    u64 highest;
  };

  explicit LibraryFormat(tep_event& event) : event_(&event) {}
  bool check_widths();
  bool check_operator(const tep_print_arg& argument);
  bool add_checks(const tep_print_arg* argument);
  bool add_list_checks(const tep_print_arg* first);
  bool add_check(const tep_print_arg* argument, u64 lowest, u64 highest);

  tep_event* event_;
  std::vector<Check> checks_;

  // These point to arrays, which must be within the data.
  std::vector<TraceField> locations_;
  std::vector<TraceField> cpu_masks_;
};

}  // namespace perflet::views
