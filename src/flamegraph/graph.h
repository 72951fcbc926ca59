#pragma once

#include "base/embedded_file.h"
#include "profiles/call_tree.h"
#include "profiles/recording.h"

namespace perflet::flamegraph {

// What the page and the static picture both show.
struct Graph {
  // `baseline` may be null. Both outlive the result. Throws if they have no event in common.
  static Graph of(const profiles::Recording& recording, const profiles::Recording* baseline);

  bool is_diff() const { return sides.size() > 1; }

  // A recording, with the indices of the events to show. Those of the two sides correspond.
  struct Side {
    const profiles::Recording* recording;
    std::vector<size_t> events;
  };

  // The recording, then any baseline, as in `tree.sample_nodes`.
  std::vector<Side> sides;
  profiles::CallTree tree;
};

// A class of palette.css. It depends on the name, so that a function always looks the same.
std::string style_of(const profiles::CallTree::Function& function);

// For a box that `name` does not fit in: without parameters and outer scopes, and then without any
// scope. None if it has no scopes.
std::vector<std::string> shorter_names(std::string_view name);

// Those of the folder `page`.
std::span<const EmbeddedFile> page_files();

// The contents of those whose names end so, joined.
std::string page_text(std::string_view ending);

}  // namespace perflet::flamegraph
