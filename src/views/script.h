#pragma once

#include <set>

#include "perfdata/reader.h"
#include "stacks/sample_options.h"
#include "views/script_fields.h"

namespace perflet::views {

struct ScriptOptions {
  enum class Times { absolute, since_first, since_previous };

  stacks::SampleOptions samples;
  FieldChoice fields;
  Times times = Times::absolute;
  bool shows_nanoseconds = false;
  bool shows_source_paths = false;
  bool hides_stacks = false;
  bool is_json = false;

  // The records that are printed besides samples.
  std::set<perfdata::RecordType> other_records;
};

// Prints the selected samples to standard output, in the order that `reader` gives them.
void print_samples(perfdata::Reader& reader, const ScriptOptions& options);

}  // namespace perflet::views
