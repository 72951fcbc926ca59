#pragma once

#include <optional>
#include <string>

#include "inject/build_id_search.h"
#include "stacks/module.h"
#include "stacks/selection.h"

namespace perflet::inject {

struct Options {
  perfdata::ReadOptions input{.path = "-"};
  std::string output = "-";

  BuildIdScope build_ids = BuildIdScope::none;
  stacks::Selection selection;

  bool converts_chains = false;
  bool injects_jit = false;
  stacks::NameOptions names;

  // With neither, the output is compressed if the input is.
  std::optional<int> compression_level;
  bool decompresses = false;
};

// Rewrites a recording. The output appears whole or not at all.
void inject(const Options& options);

}  // namespace perflet::inject
