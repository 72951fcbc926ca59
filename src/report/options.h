#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stacks/sample_options.h"

namespace perflet::report {

struct GraphOptions {
  enum class Style { none, graph, fractal, flat, folded };
  enum class Key { function, address, source_line };
  enum class Value { percent, period, count };

  // perf's words and numbers, such as "graph,0.5,caller".
  void apply(std::string_view list);

  Style style = Style::graph;
  Key key = Key::function;
  Value value = Value::percent;
  double least_percent = 0.5;
  size_t most_branches = SIZE_MAX;

  // By default, if children are counted.
  std::optional<bool> starts_at_callers;
};

struct SortKey {
  // The first four are of a frame, and the rest of a whole sample.
  enum class Kind {
    dso,
    symbol,
    source_line,
    source_file,
    comm,
    thread,
    process,
    cpu,
    trace,
    field,
    state
  };

  // A name that is not one of perf's keys is a field's, perhaps after its event's and a dot.
  static SortKey parse(std::string_view name);

  bool is_of_frame() const { return kind <= Kind::source_file; }

  Kind kind = Kind::symbol;
  std::string heading;

  // Whether the tables of threads go without it.
  bool is_only_for_events = false;
};

// The names that `SortKey::parse` knows.
std::vector<std::string> fixed_key_names();

struct Options {
  stacks::SampleOptions samples;
  GraphOptions graph;

  // By default the command, the file and the symbol, or the text of tracepoints.
  std::vector<SortKey> keys;

  // The rows have only the samples of these tasks whose own addresses are in these binaries and
  // functions.
  stacks::Selection tasks;
  std::vector<std::string> modules;
  std::vector<std::string> symbols;

  // Whether percentages are of the samples that those keep, and not of all at the chosen times.
  bool is_relative = false;

  // Whether a row also counts the samples that it is a caller of.
  bool counts_children = true;
  bool has_chosen_children = false;

  bool shows_sample_count = false;
  bool shows_period = false;
  bool shows_source_paths = false;
  bool has_headings = true;
  bool is_coloured = false;
  std::optional<double> least_percent;
  std::string distribution;
};

bool sorts_by_source(const Options& options);

}  // namespace perflet::report
