#pragma once

#include <optional>
#include <string>
#include <vector>

#include "views/trace_field.h"

struct tep_print_arg;

namespace perflet::views {

// An argument of a tracepoint's print format, compiled from libtraceevent's syntax tree: fields
// are looked up, operators decoded and constants folded once, not for each sample. As in that
// library, all arithmetic is unsigned and 64 bits wide.
class TraceNumber {
 public:
  // Nothing if the argument has a form that is left to the library.
  static std::optional<TraceNumber> compile(tep_event& event, const tep_print_arg* argument);

  u64 evaluate(Bytes raw) const {
    return (operation_ == Operation::field ? field_.number(raw) : compute(raw)) & mask_;
  }

 private:
  using Binary = u64 (*)(u64, u64);
  enum class Operation { constant, field, element, array_size, binary, choice };

  static std::optional<TraceNumber> of_field(Operation operation, const tep_format_field* field);
  static std::optional<TraceNumber> of_operator(tep_event& event, const tep_print_arg& argument);
  u64 compute(Bytes raw) const;

  Operation operation_ = Operation::constant;
  u64 mask_ = ~u64{0};  // Casts only ever drop bits.
  u64 constant_ = 0;
  TraceField field_;
  Binary binary_ = nullptr;
  std::vector<TraceNumber> operands_;
};

// The same for an argument of `%s`.
class TraceText {
 public:
  static std::optional<TraceText> compile(tep_event& event, const tep_print_arg* argument);

  void print(Bytes raw, TextBuffer& out) const;

  bool is_field() const { return operation_ == Operation::field; }

 private:
  enum class Operation { constant, field, symbol, flags, choice };

  struct Name {
    s64 value;
    std::string text;
  };

  static std::optional<TraceText> of_names(tep_event& event, const tep_print_arg& argument);
  void print_symbol(u64 value, TextBuffer& out) const;
  void print_flags(u64 value, TextBuffer& out) const;

  Operation operation_ = Operation::constant;
  std::string text_;  // The constant, or what separates flags.
  TraceField field_;
  TraceNumber number_;
  std::vector<Name> names_;
  std::vector<TraceText> choices_;
};

}  // namespace perflet::views
