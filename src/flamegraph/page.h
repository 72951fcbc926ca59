#pragma once

#include "flamegraph/graph.h"

namespace perflet::flamegraph {

// A page that needs no other file. All that comes from a recording is in one block of base64,
// so none of it is ever parsed as markup or script.
std::string html_page(const Graph& graph);

}  // namespace perflet::flamegraph
