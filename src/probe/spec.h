#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::probe {

// [label "="] expression [":" type]
struct Argument {
  static Argument parse(std::string_view text);

  bool is_result() const { return expression.contains("$retval") || expression == "retval"; }
  bool is_duration() const { return expression == "duration" || expression == "$duration"; }

  // The label, or else the expression's last identifier.
  std::string name;
  std::string expression;
  std::string cast;

  // Its place in the list. What `$params` stands for shares one.
  size_t position = 0;

  // It was not asked for by name, so it is left out where it cannot be read.
  bool is_optional = false;

  // Spec::names_wanted_as_text, which may name what `$params` stands for.
  std::vector<std::string> text_names;
};

enum class Moment { arrival, on_return, whole_call };

// A probe as it is written, in a section or after `-e`. docs/probes.md has the grammar.
struct Spec {
  static Spec parse(std::string_view text);

  // With the suffix that a return probe has.
  std::string event_name() const;

  // Whether these are asked for, rather than merely shown. A scriptlet that lists neither may use
  // both.
  bool needs_result() const;
  bool needs_duration() const;

  // In the kernel, if there is no executable.
  std::string executable;
  std::string module;
  bool with_inlined = true;
  bool may_rename = false;
  bool for_every_task = false;

  // The term `shared`: whether to follow tail calls into functions that others call too.
  std::optional<bool> may_share;

  std::string name;

  // One of a function, a file and line, an address, and a marker. A function may have a file, and
  // an offset or a line that counts from its own.
  std::string function;
  std::string file;
  std::optional<u64> offset;
  std::optional<u32> line;
  std::optional<u64> address;
  std::string marker;

  Moment moment = Moment::arrival;
  std::vector<Argument> arguments;

  // Otherwise a scriptlet may read the registers, and expects them as they are at the point itself.
  bool is_one_liner = false;

  // A filter compares the second kind with text, so they are read as if they had `:string`.
  std::vector<std::string> names_in_filter;
  std::vector<std::string> names_wanted_as_text;
};

// Reads the value of the term `scope`.
bool is_for_every_task(std::string_view scope);

// `name`, with a number from `first` on if it is among `taken`.
std::string unused_name(const std::string& name, const std::vector<std::string>& taken,
                        int first = 2);

}  // namespace perflet::probe
