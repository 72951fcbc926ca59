#pragma once

#include "views/code_name.h"
#include "views/trace_expression.h"

namespace perflet::views {

// A tracepoint's print format as a list of steps, each some fixed text and then one value.
class CompiledFormat {
 public:
  // Nothing if it uses a form that is left to libtraceevent, such as a network address.
  static std::optional<CompiledFormat> compile(tep_event& event);

  // `raw` reaches the end of the event's last field.
  void print(Bytes raw, const CodeNamer& namer, TextBuffer& out) const;

  bool names_code() const;

  // One `%` of the format.
  struct Conversion {
    enum class Kind { signed_decimal, decimal, hex, octal, pointer, function, code, text };

    Kind kind = Kind::decimal;
    u8 size = sizeof(int);
    u8 width = 0;
    bool pads_with_zeros = false;
    bool aligns_left = false;
    bool shows_base = false;
  };

 private:
  struct Step {
    std::string before;
    Conversion conversion;
    TraceNumber number;
    TraceText text;
  };

  std::vector<Step> steps_;
  std::string ending_;
};

}  // namespace perflet::views
